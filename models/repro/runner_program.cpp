#include "models/repro/runner_program.h"

#include "models/domain/error.h"
#include "models/formats/json.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <QProcess>

namespace nightjar {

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

} // namespace nightjar
