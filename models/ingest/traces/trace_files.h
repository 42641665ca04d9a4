#pragma once

#include "models/readers/traces/trace.h"

#include <functional>

class QIODevice;

// Traces that the user names, without the store.
namespace nightjar {

/// A file, plain or gzipped, or a folder with a trace for each rank. `onProgress` may throw to stop, and is called on
/// several threads. Throws InputError, which names the file.
Profile readProfile(const QString& path, const std::function<void()>& onProgress = [] {});
/// Side by side, on as many cores as there are.
std::vector<Profile> readProfiles(const QStringList& paths, const std::function<void()>& onProgress = [] {});

/// Whether it is a trace, or a folder of them, by a quick look.
bool looksLikeProfile(const QString& path);

/// A stream that is not compressed, in any of the formats. Throws InputError.
Trace readTraceStream(QIODevice& input, const QString& path, const std::function<void()>& onProgress);
/// Whether readTraceStream() is worth trying.
bool mayBeTrace(const QByteArray& head, const QString& path);

} // namespace nightjar
