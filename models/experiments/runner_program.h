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
    /// The names of a parity sweep's settings on that backend, or on the best there is. Throws EnvironmentError.
    QStringList sweepSettings(const QString& backend) const;

private:
    /// The `key` of each item of the list at `pointer` in the answer.
    QStringList ask(const QStringList& arguments, const char* pointer, const char* key) const;

    QString m_path;
    mutable std::optional<QStringList> m_nativeCells;
};

} // namespace nightjar
