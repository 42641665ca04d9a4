#pragma once

#include <QStringList>

#include <optional>

namespace nightjar {

/// The bundled runner: $NIGHTJAR_RUNNER, else the program beside this one.
class RunnerProgram {
public:
    RunnerProgram();

    const QString& path() const { return m_path; }
    /// Asks the runner once. Throws EnvironmentError if it is missing or does not answer.
    const QStringList& nativeCells() const;
    /// For where a missing runner is no error.
    QStringList nativeCellsOrNone() const;

private:
    QString m_path;
    mutable std::optional<QStringList> m_nativeCells;
};

} // namespace nightjar
