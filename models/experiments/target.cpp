#include "models/experiments/target.h"

#include "models/core/error.h"

#include <QDir>
#include <QRegularExpression>
#include <QSettings>

#include <algorithm>

namespace nightjar {

std::vector<Target> loadTargets() {
    QSettings settings;
    settings.beginGroup("targets");
    std::vector<Target> targets;
    for (const QString& name : settings.childGroups()) {
        const auto value = [&](const char* key) { return settings.value(name + '/' + key); };
        targets.push_back({name, value("checkout").toString(), value("prefix").toStringList(),
                           value("programs").toString(), value("nightly_hardware").toBool()});
    }
    return targets;
}

void saveTarget(Target target) {
    static const QRegularExpression plainName(QRegularExpression::anchoredPattern(R"([\w.-]+)"));
    if (!plainName.match(target.name).hasMatch())
        throw InputError("a target's name may hold only letters, digits, '.', '_' and '-'");
    if (target.checkout.isEmpty())
        throw InputError("a target needs the folder of an AORTA checkout");
    for (QString* folder : {&target.checkout, &target.programs}) {
        if (folder->isEmpty())
            continue;
        if (target.prefix.isEmpty())
            *folder = QDir(*folder).absolutePath();
        if (target.prefix.isEmpty() ? !QDir(*folder).exists() : !folder->startsWith('/'))
            throw InputError(*folder +
                             (target.prefix.isEmpty() ? ": no such folder" : ": give the full path on the target"));
    }
    QSettings settings;
    settings.beginGroup("targets/" + target.name);
    settings.setValue("checkout", target.checkout);
    settings.setValue("prefix", target.prefix);
    settings.setValue("programs", target.programs);
    settings.setValue("nightly_hardware", target.isNightlyHardware);
    settings.sync();
    if (settings.status() != QSettings::NoError)
        throw EnvironmentError(settings.fileName() + ": cannot write the settings");
}

void removeTarget(const QString& name) {
    if (name.isEmpty())
        throw InputError("name the target to remove");
    QSettings().remove("targets/" + findTarget(name).name);
}

Target findTarget(const QString& name) {
    const std::vector<Target> targets = loadTargets();
    if (name.isEmpty() && targets.size() <= 1)
        return targets.empty() ? Target{"here", QDir::currentPath()} : targets.front();
    if (const auto found = std::ranges::find(targets, name, &Target::name); found != targets.end())
        return *found;
    QStringList names;
    for (const Target& target : targets)
        names << target.name;
    throw InputError((name.isEmpty() ? "name a target" : "no target '" + name + "'") +
                     (names.isEmpty() ? "; add one with 'nightjar target add'" : "; there are: " + names.join(", ")));
}

} // namespace nightjar
