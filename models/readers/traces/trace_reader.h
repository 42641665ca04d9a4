#pragma once

#include "models/core/error.h"
#include "models/readers/traces/trace.h"

#include <functional>

class QIODevice;

namespace nightjar {

/// The file may be sound, but it is something else.
class NotATrace : public InputError {
public:
    using InputError::InputError;
};

/// Whether the first few thousand bytes show a trace or a table of kernels.
bool beginsLikeTrace(const QByteArray& head);

/// Reads JSON or a table, in one pass. `path` may tell the rank, or what a table of statistics is about. `onProgress`
/// may throw to stop. Throws InputError, without the path.
Trace readTrace(QIODevice& input, const QString& path, const std::function<void()>& onProgress = [] {});

namespace tracing {

Trace readJsonTrace(QIODevice& input, const std::function<void()>& onProgress);
bool beginsLikeKernelTable(const QString& head);
Trace readKernelTable(QIODevice& input, const QString& path, const std::function<void()>& onProgress);
/// Without the suffix of its descriptor, which rocprof may leave on it.
QString withoutDescriptorSuffix(QString name);

} // namespace tracing
} // namespace nightjar
