#include "models/readers/traces/trace_reader.h"

#include "models/readers/look_alikes.h"

#include <QIODevice>
#include <QRegularExpression>
#include <QStringDecoder>

namespace nightjar {
namespace {

QString textOfHead(const QByteArray& head) {
    return QStringDecoder(QStringConverter::encodingForData(head).value_or(QStringConverter::Utf8)).decode(head);
}

bool opensAsJson(const QString& head) {
    static const QRegularExpression opening(R"(^\s*(\{|\[\s*\{))");
    return opening.match(head).hasMatch();
}

} // namespace

bool beginsLikeTrace(const QByteArray& head) {
    static const QRegularExpression key(R"re("(traceEvents|deviceProperties|rocprofiler-sdk-tool)"\s*:\s*\[)re");
    const QString text = textOfHead(head);
    return opensAsJson(text) ? key.match(text).hasMatch() && !beginsLikeReport(head)
                             : tracing::beginsLikeKernelTable(text);
}

Trace readTrace(QIODevice& input, const QString& path, const std::function<void()>& onProgress) {
    constexpr qint64 headBytes = 4096;
    const QString head = textOfHead(input.peek(headBytes));
    if (head.trimmed().isEmpty())
        throw NotATrace("the file is empty");
    if (head.startsWith("version https://git-lfs"))
        throw InputError(describeUnreadText(head));
    if (head.contains(QChar::Null))
        throw NotATrace(path.endsWith(".nsys-rep")
                            ? "a report of Nsight Systems; 'nsys stats -r cuda_gpu_kern_sum -f csv' prints what is read"
                            : "a binary file, and no trace that Nightjar reads");
    Trace trace = opensAsJson(head) ? tracing::readJsonTrace(input, onProgress)
                                    : tracing::readKernelTable(input, path, onProgress);
    static const QRegularExpression rank(R"((?<![a-z])rank[-_]?(\d{1,6})(?!\d)[^/]*(/[^/]*)?$)");
    for (const QString& named : {path.section('/', -1), path}) {
        if (const auto match = rank.match(named); trace.rank < 0 && match.hasMatch())
            trace.rank = match.captured(1).toInt();
    }
    return trace;
}

QString tracing::withoutDescriptorSuffix(QString name) {
    static const QRegularExpression suffix(R"(( \[clone \.kd\]| \(\.kd\)|\.kd)$)");
    return name.remove(suffix);
}

} // namespace nightjar
