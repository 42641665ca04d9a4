#pragma once

#include <QStringList>

#include <vector>

namespace nightjar {

/// A place where AORTA itself can be run. Targets are the user's settings, never part of a database: a file from
/// someone else must not choose a program.
struct Target {
    QString name;
    QString checkout{};   ///< AORTA's source, where the recipes are
    QStringList prefix{}; ///< such as "ssh host", "docker exec -i box" or "srun"; empty for this machine
    QString programs{};   ///< a folder to look in first for `aorta` and `torchrun`
    bool isNightlyHardware = false;
};

std::vector<Target> loadTargets();
/// Replaces the one of the same name. Throws InputError if it is incomplete.
void saveTarget(Target target);
void removeTarget(const QString& name);

/// Without a name: the only target or, if there is none, the current folder. Throws InputError.
Target findTarget(const QString& name);

} // namespace nightjar
