#pragma once

#include "models/domain/enum_names.h"

#include <QMap>
#include <QStringList>

#include <vector>

namespace nightjar {

/// The backend of a run that AORTA itself made.
inline const QString originalBackend = QStringLiteral("original");
inline constexpr qint64 recipeSeed = 1234;

/// How a trial failed.
enum class Fault { NonFinite, Corruption, Divergence, Crash, Hang, OutOfMemory, NoDevice, Unknown };
template <>
struct EnumNames<Fault> {
    static constexpr std::array names{"non_finite", "corruption",    "divergence", "crash",
                                      "hang",       "out_of_memory", "no_device",  "error"};
};

struct LocalCheck {
    QString name;
    bool passed = false;
    QString detail;
};

/// What nightjar-runner adds to a row.
struct LocalResult {
    QString scale;
    int ranks = 1;
    std::optional<Fault> fault;
    std::vector<LocalCheck> checks;
    QStringList notes{};
};

/// What nightjar-runner adds to a report.
struct LocalEnvironment {
    QString runnerVersion;
    QString backend;
    QString vendor; ///< "nvidia", "amd" or "cpu"
    QString device;
    qint64 seed = 0;
    QString injectedFault;
    QMap<QString, QString> libraries;
    QString environment{}; ///< the variables and library folder that the user set for it

    /// "NCCL 2.28.3", for each.
    QStringList libraryTexts() const {
        QStringList texts;
        for (const auto& [name, version] : libraries.asKeyValueRange())
            texts << (version.contains(name) ? version : name + ' ' + version);
        return texts;
    }
};

} // namespace nightjar
