#include "models/experiments/runner_program.h"

#include "models/core/error.h"
#include "models/readers/json/json.h"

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
    return m_nativeCells ? *m_nativeCells : m_nativeCells.emplace(ask({"list", "--json"}, "", "cell"));
}

QStringList RunnerProgram::sweepSettings(const QString& backend) const {
    return ask({"parity", "--list", "--json", "--backend", backend.isEmpty() ? "auto" : backend}, "/settings", "name");
}

QStringList RunnerProgram::ask(const QStringList& arguments, const char* pointer, const char* key) const {
    if (const QFileInfo file(m_path); !file.isFile() || !file.isExecutable()) {
        throw EnvironmentError("The runner is missing: there is no program at " + m_path +
                               ". Build or install it there, or set NIGHTJAR_RUNNER to its path.");
    }
    constexpr int answerWithinMs = 10'000;
    QProcess process;
    process.start(m_path, arguments);
    process.waitForFinished(answerWithinMs);
    try {
        const Json answer = Json::parse(process.readAllStandardOutput().toStdString());
        QStringList names;
        for (const Json& item : answer.at(Json::json_pointer(pointer)))
            names << item.at(key).get<QString>();
        return names;
    } catch (const Json::exception&) {
        throw EnvironmentError("The runner at " + m_path + " did not list what it can run. " +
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
