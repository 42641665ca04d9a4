#pragma once

#include <QString>

namespace nightjar {

/// Orders by numeric parts, so that 10.0.0 follows 7.14.0.
bool versionLess(const QString& first, const QString& second);

/// True for "2.10" and "2.10.0" against "2.10.0+rocm7.2.4", and false for "2.1".
bool versionHasPrefix(const QString& version, const QString& prefix);

/// Drops the local part: "2.10.0+rocm7.2.4" gives "2.10.0".
QString releaseOf(const QString& version);

/// Only such a text may go into a link or a command.
bool isCommitId(const QString& sha);

} // namespace nightjar
