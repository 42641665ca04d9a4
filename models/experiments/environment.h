#pragma once

#include "models/core/secrets.h"

#include <QMap>
#include <QStringList>

#include <optional>
#include <vector>

// Where and under what a command runs.
namespace nightjar {

/// A place to run. Targets are the user's settings, never part of a database: a file from someone else must not choose
/// a program.
struct Target {
    QString name;
    QString checkout{};   ///< the source of what runs there
    QStringList prefix{}; ///< such as "ssh host", "docker exec -i box" or "srun"; empty for this machine
    QString programs{};   ///< a folder to look in first for programs
    bool isNightlyHardware = false;
};

std::vector<Target> loadTargets();
/// Replaces the one of the same name, whose secrets may be left hidden in the prefix. Throws InputError if it is
/// incomplete.
void saveTarget(Target target);
void removeTarget(const QString& name);

/// Without a name: the only target or, if there is none, the current folder. Throws InputError.
Target findTarget(const QString& name);

struct Environment {
    QMap<QString, QString> variables{};
    QString libraryFolder{};
    std::optional<Target> target{}; ///< without one, this machine

    /// The variables, with the library folder put before the search path that it extends.
    QMap<QString, QString> allVariables(const QString& libraryPath) const;
    /// "NCCL_ALGO=Ring, libraries /opt/rocm-7.2.4/lib"; empty when nothing is set. Secrets are hidden.
    QString description() const;
    /// Adds what a program that runs here is given: the variables, those that it inherits, and the target's prefix.
    void tellSecrets(Secrets& secrets) const;
};

/// Reads NAME=VALUE words. Throws InputError.
QMap<QString, QString> parseVariables(const QStringList& assignments);

/// What the user chose for an experiment. What is not set is left to the program that runs.
struct RunOptions {
    QString backend{};
    QString scale{};
    QString inject{};
    QString launcher{};
    std::optional<int> ranks{};
    std::optional<int> trials{};
    bool untilFailure = false;
    std::optional<quint32> seed{};
    std::optional<double> timeoutSeconds{};
    Environment environment{};
    std::optional<Environment> second{}; ///< makes it an A/B run, with `environment` as A
    int rounds = 5;                      ///< runs of each side of an A/B run
};

} // namespace nightjar
