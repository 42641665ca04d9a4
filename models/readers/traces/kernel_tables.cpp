// rocprof's CSV files, and the kernel summary of Nsight Systems in each of its layouts. A line is read at a time, since
// a kernel trace has one for every launch.
#include "models/readers/traces/trace_events.h"
#include "models/readers/traces/trace_reader.h"

#include <QRegularExpression>
#include <QScopeGuard>
#include <QTextStream>

#include <csv.h>

#include <algorithm>
#include <cmath>

namespace nightjar::tracing {
namespace {

/// A space stands for columns that are aligned. Nothing if a quote is left open.
std::optional<QStringList> fieldsOfLine(const QString& line, char separator) {
    static const QRegularExpression gap(R"( {2,})");
    QStringList fields;
    if (separator == ' ')
        return line.trimmed().split(gap);
    const auto onField =
        [](void* bytes, std::size_t size, void* list) {
            *static_cast<QStringList*>(list)
                << QString::fromUtf8(static_cast<const char*>(bytes), static_cast<qsizetype>(size)).simplified();
        };
    csv_parser parser{};
    csv_init(&parser, 0);
    const auto release = qScopeGuard([&] { csv_free(&parser); });
    csv_set_delim(&parser, static_cast<unsigned char>(separator));
    const QByteArray bytes = line.toUtf8();
    csv_set_blk_size(&parser, static_cast<std::size_t>(bytes.size()) + 1);
    csv_parse(&parser, bytes.constData(), static_cast<std::size_t>(bytes.size()), onField, nullptr, &fields);
    csv_set_opts(&parser, CSV_STRICT_FINI | CSV_STRICT);
    return csv_fini(&parser, onField, nullptr, &fields) == 0 ? std::optional(fields) : std::nullopt;
}

struct KernelHeader {
    char separator = ',';
    QStringList titles; ///< in lower case, without spaces and underscores
    TraceFormat format = TraceFormat::RocprofTrace;
    qsizetype name = -1;
    qsizetype first = -1;  ///< the start, or the calls
    qsizetype second = -1; ///< the end, or the total

    qsizetype column(const char* pattern) const { return titles.indexOf(QRegularExpression(pattern)); }
};

std::optional<KernelHeader> kernelHeaderIn(const QString& line) {
    static const QRegularExpression sign("timestamp|EndNs|TotalDuration|Instances",
                                         QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression spacing(R"([\s_-])");
    if (!sign.match(line).hasMatch())
        return std::nullopt;
    for (const char separator : {',', ';', '\t', '|', ' '}) {
        KernelHeader header{separator, fieldsOfLine(line, separator).value_or(QStringList())};
        for (QString& title : header.titles)
            title = title.toLower().remove(spacing);
        const auto fits = [&](TraceFormat format, const char* name, const char* first, const char* second) {
            header = {separator,           header.titles,        format,
                      header.column(name), header.column(first), header.column(second)};
            return std::min({header.name, header.first, header.second}) >= 0;
        };
        if (fits(TraceFormat::RocprofTrace, "kernelname", "starttimestamp|beginns", "endtimestamp|endns") ||
            fits(TraceFormat::RocprofStatistics, "name", "calls", "totaldurationns") ||
            (fits(TraceFormat::NsightSummary, "name", "instances", R"(totaltime(\(\w+\))?)") &&
             !header.titles.contains("source")))
            return header;
    }
    return std::nullopt;
}

class KernelTable {
public:
    KernelTable(QIODevice& input, const std::function<void()>& onProgress)
        : m_stream(&input), m_onProgress(onProgress) {
        constexpr qint64 mostLinesAbove = 20'000;
        while (m_number < mostLinesAbove && readLine()) {
            if (auto header = kernelHeaderIn(m_line)) {
                m_header = std::move(*header);
                m_headerLine = m_line;
                return;
            }
        }
        throw NotATrace("no trace. Nightjar reads PyTorch's profiler, rocprof's kernel trace, statistics, JSON and "
                        "database, and the kernel summary of Nsight Systems");
    }

    Trace read(const QString& path) {
        if (m_header.titles.contains("countername"))
            throw NotATrace("counters, with a row for each; the kernel trace of the run has its times");
        return m_header.format == TraceFormat::RocprofTrace ? readLaunches() : readTotals(path);
    }

private:
    bool readLine() {
        constexpr qint64 longestLine = 1 << 20;
        constexpr qint64 linesAtATime = 4096;
        if (++m_number % linesAtATime == 0)
            m_onProgress();
        if (m_pending.isEmpty()) {
            if (!m_stream.readLineInto(&m_line, longestLine))
                return false;
            if (m_line.size() >= longestLine)
                throw NotATrace(QString("line %1 is longer than the limit of 1 MiB").arg(m_number));
            m_pending = m_line.split('\r');
        }
        m_line = m_pending.takeFirst();
        return true;
    }

    [[noreturn]] void fail(const QString& cause) const { throw InputError(QString("line %1: ").arg(m_number) + cause); }

    /// False at the end of the table.
    bool readRow() {
        static const QRegularExpression rule(R"(^[-+=|\s,;"]*$|^#)");
        static const QRegularExpression nextReport(R"(^\s*(\*\*|Processing |\[\d+/\d+\]|SKIPPED|Generat|Time ?\(%\)))");
        while (readLine()) {
            const bool isSummary = m_header.format == TraceFormat::NsightSummary;
            if (isSummary && m_hasRows &&
                (nextReport.match(m_line).hasMatch() ||
                 (m_line.trimmed().isEmpty() && (m_header.separator == ' ' || m_header.separator == '|'))))
                return false;
            if (rule.match(m_line).hasMatch() || m_line == m_headerLine)
                continue;
            const auto fields = fieldsOfLine(m_line, m_header.separator);
            const qsizetype width = m_header.titles.size();
            if (!fields || fields->size() < width)
                fail("the row has fewer fields than the header; the file may be cut short");
            m_fields = *fields;
            // Where nothing is quoted, a name may hold the separator.
            for (; m_fields.size() > width && !m_fields[width].isEmpty(); m_fields.removeAt(m_header.name + 1))
                m_fields[m_header.name] += m_header.separator + m_fields[m_header.name + 1];
            if (m_fields.contains("total", Qt::CaseInsensitive))
                continue;
            if (m_fields[m_header.name].isEmpty())
                fail("the row names no kernel");
            m_hasRows = true;
            return true;
        }
        return false;
    }

    std::int64_t wholeAt(qsizetype column) const {
        static const QRegularExpression grouped(R"(^\d{1,3}([,.' \x{a0}\x{202f}’])\d{3}(\1\d{3})*$)");
        static const QRegularExpression noDecimals(R"([.,]0{1,2}$)");
        const QString& field = m_fields[column];
        bool isNumber = false;
        std::int64_t number = field.toLongLong(&isNumber);
        if (!isNumber) {
            QString digits = QString(field).remove(noDecimals);
            const QString mark = grouped.match(digits).captured(1);
            number = (mark.isEmpty() ? digits : digits.remove(mark)).toLongLong(&isNumber);
        }
        if (!isNumber || number < 0 || number >= latestTime)
            fail("'" + field.left(40) + "' is no whole number of the kind that the profiler writes" +
                 (field.contains("E+", Qt::CaseInsensitive) ? "; a spreadsheet may have rounded it" : ""));
        return number;
    }

    std::optional<double> decimalAt(qsizetype column) const {
        QString field = m_fields.value(column).remove('%');
        const bool hasDecimalComma = field.lastIndexOf(',') > field.lastIndexOf('.');
        bool isNumber = false;
        const double number = field.remove(hasDecimalComma ? '.' : ',').replace(',', '.').toDouble(&isNumber);
        return isNumber && number >= 0 && number < static_cast<double>(latestTime) ? std::optional(number)
                                                                                   : std::nullopt;
    }

    double totalMs() const {
        static const QMap<QString, double> units{{"us", 1e-3}, {"usec", 1e-3}, {"ms", 1},
                                                 {"msec", 1},  {"s", 1e3},     {"sec", 1e3}};
        const QString unit = m_header.titles[m_header.second].section('(', 1).remove(')');
        if (unit.isEmpty() || unit == "ns" || unit == "nsec")
            return static_cast<double>(wholeAt(m_header.second)) / 1e6;
        const auto number = decimalAt(m_header.second);
        if (!number || !units.contains(unit))
            fail("'" + m_fields[m_header.second].left(40) + ' ' + unit + "' is no time");
        return *number * units[unit];
    }

    Trace readLaunches() {
        TraceEvents events{TraceFormat::RocprofTrace};
        const qsizetype queue = m_header.column("queueid");
        while (readRow()) {
            const Nanoseconds start = wholeAt(m_header.first);
            const Nanoseconds end = wholeAt(m_header.second);
            if (end < start)
                fail("the kernel ends before it starts; the file may be cut short");
            events.gpu.push_back({start, end, -1, 0,
                                  events.texts.idOf(withoutDescriptorSuffix(m_fields[m_header.name]).toStdString()),
                                  events.texts.idOf(m_fields.value(queue).toStdString())});
        }
        return reduce(std::move(events));
    }

    Trace readTotals(const QString& path) {
        static const QRegularExpression otherFile(R"((api|copy|domain|hip|hsa|marker|memory|allocation)_stats[^/]*$)");
        static const QRegularExpression otherRow(
            R"(^((__)?hip[A-Z]\w*|hsa_\w+|roctx\w+|nccl(?!\w*Kernel)[A-Z]\w*|Copy(Host|Device)To\w+|MEMORY_\w+|[A-Z_]+_(API|DISPATCH)\w*)$)");
        const qsizetype share = m_header.column(R"(percentage|time\(%\))");
        std::vector<KernelTotal> kernels;
        double percent = 0;
        while (readRow()) {
            kernels.push_back({withoutDescriptorSuffix(m_fields[m_header.name]), wholeAt(m_header.first), totalMs()});
            percent += decimalAt(share).value_or(100);
        }
        if (m_header.format == TraceFormat::RocprofStatistics && !kernels.empty() &&
            (otherFile.match(path).hasMatch() ||
             std::ranges::all_of(kernels, [](const KernelTotal& row) { return otherRow.match(row.name).hasMatch(); })))
            throw NotATrace("statistics of API calls or of copies, and not of kernels");
        // Each share may have been rounded down.
        if (!kernels.empty() && percent + 0.1 * static_cast<double>(kernels.size()) < 99)
            throw InputError(
                QString("its kernels add up to %1% of the time; the file may be cut short").arg(percent, 0, 'f', 1));

        Trace trace = traceOfTotals(m_header.format, std::move(kernels));
        if (std::ranges::any_of(trace.kernels, [](const KernelTotal& row) { return row.name.endsWith(u'…'); }))
            trace.notes << "Names are cut short in this layout, so kernels may be mixed up. CSV keeps them whole.";
        while (readLine()) {
            if (kernelHeaderIn(m_line)) {
                trace.notes << "The file has several kernel summaries. Only the first is read.";
                break;
            }
        }
        return trace;
    }

    QTextStream m_stream;
    const std::function<void()>& m_onProgress;
    KernelHeader m_header;
    QString m_headerLine;
    QString m_line;
    QStringList m_pending; ///< where lines end in a bare carriage return
    qint64 m_number = 0;
    QStringList m_fields;
    bool m_hasRows = false;
};

} // namespace

bool beginsLikeKernelTable(const QString& head) {
    static const QRegularExpression nsightReport(R"(\*\* (NVTX Range|OS Runtime|CUDA API|CUDA GPU Kernel) Summary)");
    return nsightReport.match(head).hasMatch() ||
           std::ranges::any_of(head.split('\n'), [](const QString& line) { return kernelHeaderIn(line).has_value(); });
}

Trace readKernelTable(QIODevice& input, const QString& path, const std::function<void()>& onProgress) {
    return KernelTable(input, onProgress).read(path);
}

} // namespace nightjar::tracing
