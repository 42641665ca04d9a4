#include "models/repro/run_plan.h"

#include "models/analysis/catalog.h"
#include "models/domain/error.h"
#include "models/formats/json.h"
#include "models/repro/finding_target.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <QProcess>

namespace nightjar {

QStringList RunPlan::command(const QString& reportPath) const {
    QStringList words{program,    "run",        cell,        "--out",
                      reportPath, "--progress", "--timeout", QString::number(options.effectiveTimeoutSeconds())};
    const auto addText = [&](const char* flag, const QString& value) {
        if (!value.isEmpty())
            words << flag << value;
    };
    const auto addNumber = [&](const char* flag, const auto& value) {
        addText(flag, value ? QString::number(*value) : QString());
    };
    addText("--backend", options.backend);
    addText("--scale", options.scale);
    addText("--inject", options.inject);
    addNumber("--ranks", options.ranks);
    addNumber("--trials", options.trials);
    addNumber("--seed", options.seed);
    return words;
}

RunnerProgram::RunnerProgram() {
    const QString chosen = qEnvironmentVariable("NIGHTJAR_RUNNER");
    m_path = QFileInfo(chosen.isEmpty() ? QCoreApplication::applicationDirPath() + "/nightjar-runner" : chosen)
                 .absoluteFilePath();
}

const QStringList& RunnerProgram::nativeCells() const {
    if (m_nativeCells)
        return *m_nativeCells;
    if (const QFileInfo file(m_path); !file.isFile() || !file.isExecutable()) {
        throw EnvironmentError("The runner is missing: there is no program at " + m_path +
                               ". Build or install it there, or set NIGHTJAR_RUNNER to its path.");
    }
    constexpr int answerWithinMs = 5000;
    QProcess process;
    process.start(m_path, {"list", "--json"});
    process.waitForFinished(answerWithinMs);
    try {
        QStringList cells;
        for (const Json& item : Json::parse(process.readAllStandardOutput().toStdString()))
            cells << item.at("cell").get<QString>();
        return m_nativeCells.emplace(std::move(cells));
    } catch (const Json::exception&) {
        throw EnvironmentError("The runner at " + m_path + " did not list its cells. " +
                               QString::fromUtf8(process.readAllStandardError()).trimmed());
    }
}

QStringList RunnerProgram::nativeCellsOrNone() const {
    try {
        return nativeCells();
    } catch (const EnvironmentError&) {
        return {};
    }
}

RunPlan planRun(const RunnerProgram& runner, const Build* target, const QString& cell, const RunnerOptions& options) {
    const Symptom symptom = target != nullptr ? symptomOf(*target, cell) : Symptom();
    if (symptom.kind == Symptom::Kind::Outage)
        throw InputError(whatARunCanShow(symptom));
    const auto native = findCell(runner.nativeCells(), cell);
    if (!native) {
        throw InputError("The runner has no native version of " + cell +
                         ". Its summary gives the nightly's own command for it.");
    }
    return {.program = runner.path(),
            .cell = *native,
            .target = target != nullptr ? std::optional(*target) : std::nullopt,
            .symptom = symptom,
            .options = options};
}

RunPlan planRun(const RunnerProgram& runner, const Finding& finding, const RunnerOptions& options) {
    const auto target = reproductionTarget(finding, runner.nativeCells());
    if (!target)
        throw InputError("Nothing ran, so there is nothing to reproduce.");
    RunPlan plan = planRun(runner, finding.episode.firstSeen, target->cell, options);
    plan.symptom = target->symptom;
    return plan;
}

} // namespace nightjar
