#pragma once

#include "models/core/timestamp.h"

#include <QMap>
#include <QStringList>

#include <vector>

// What a build ran: its code, and the stack under it.
namespace nightjar {

/// An empty part is unknown.
struct Commit {
    QString repository{}; ///< as webAddressOf() gives it
    QString id{};
    std::optional<Timestamp> time{};

    QString shortId() const { return id.left(8); }
    /// These are empty unless the repository is known, and the commits look like commits.
    QString url() const;
    QString urlOfChangesSince(const Commit& earlier) const;
};

/// Only such a text may go into a link or a command.
bool isCommitId(const QString& id);
/// The page of a repository, from any address that git takes for it, and without credentials. Empty for anything else.
QString webAddressOf(const QString& repository);

/// Versions and hardware, by a key in lower case such as "rocm", "driver" or "gpu". What is unknown is absent.
using Properties = QMap<QString, QString>;

/// As people write it: "ROCm", "GPU".
QString propertyLabel(const QString& key);
/// The well-known keys in their usual order, then the others by name.
QStringList inUsualOrder(QStringList keys);
/// Whether builds are known by it, as by their ROCm or torch.
bool isLeadingProperty(const QString& key);
QStringList leadingProperties();
/// Whether it is long or obscure, and mostly changes with another, as HIP does with ROCm.
bool isMinorProperty(const QString& key);
/// The value that builds are grouped by. For torch it is the release, without the toolkit that it was built for.
QString versionIn(const Properties& properties, const QString& key);
/// "ROCm 7.2.4 · driver 6.16"
QString propertiesText(const Properties& properties);
/// The same, of the leading properties alone.
QString stackText(const Properties& properties);

struct PropertyChange {
    QString key;
    QString before;
    QString after;
};
/// In the usual order. An unknown value is not a change.
std::vector<PropertyChange> propertyChanges(const Properties& before, const Properties& after);

/// Orders by numeric parts, so that 10.0.0 follows 7.14.0.
bool versionLess(const QString& first, const QString& second);
/// True for "2.10" and "2.10.0" against "2.10.0+rocm7.2.4", and false for "2.1".
bool versionHasPrefix(const QString& version, const QString& prefix);
/// Drops the local part: "2.10.0+rocm7.2.4" gives "2.10.0".
QString releaseOf(const QString& version);

} // namespace nightjar
