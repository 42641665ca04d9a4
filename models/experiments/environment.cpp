#include "models/experiments/environment.h"

#include "models/core/error.h"

#include <QDir>
#include <QProcessEnvironment>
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
        throw InputError("a target needs the folder of a checkout");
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
    const QStringList saved = settings.value("prefix").toStringList();
    QStringList shown = withoutSecrets(saved);
    for (QString& word : target.prefix) {
        if (!word.contains(hiddenMark))
            continue;
        const qsizetype at = shown.indexOf(word);
        if (at < 0)
            throw InputError("the prefix has a hidden secret in a word that was changed; type the secret again");
        word = saved[at];
        shown[at].clear();
    }
    // A password in a prefix is for its owner's eyes alone. QSettings keeps the permissions of a file that is there.
    if (QFile file(settings.fileName()); withoutSecrets(target.prefix) != target.prefix &&
                                         QFileInfo(file).dir().mkpath(".") && file.open(QIODevice::Append))
        file.setPermissions(QFile::ReadOwner | QFile::WriteOwner);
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

QMap<QString, QString> Environment::allVariables(const QString& libraryPath) const {
    QMap<QString, QString> all = variables;
    if (!libraryFolder.isEmpty()) {
        const QString rest = all.value("LD_LIBRARY_PATH", libraryPath);
        all.insert("LD_LIBRARY_PATH", rest.isEmpty() ? libraryFolder : libraryFolder + ':' + rest);
    }
    return all;
}

QString Environment::description() const {
    QStringList parts;
    for (const auto& [name, value] : variables.asKeyValueRange())
        parts << name + '=' + value;
    if (!libraryFolder.isEmpty())
        parts << "libraries " + libraryFolder;
    return withoutSecrets(parts).join(", ");
}

void Environment::tellSecrets(Secrets& secrets) const {
    QStringList assignments = QProcessEnvironment::systemEnvironment().toStringList();
    for (const auto& [name, value] : variables.asKeyValueRange())
        assignments << name + '=' + value;
    secrets.learn(assignments);
    if (target)
        secrets.learn(target->prefix);
}

QMap<QString, QString> parseVariables(const QStringList& assignments) {
    static const QRegularExpression form(R"(^[A-Za-z_]\w*=)");
    QMap<QString, QString> variables;
    for (const QString& assignment : assignments) {
        // It is not quoted, since it may be a secret that lost its name.
        if (!form.match(assignment).hasMatch())
            throw InputError(
                QString("variable %1 is not of the form NAME=VALUE").arg(assignments.indexOf(assignment) + 1));
        variables.insert(assignment.section('=', 0, 0), assignment.section('=', 1));
    }
    return variables;
}

} // namespace nightjar
