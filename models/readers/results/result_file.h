#pragma once

#include "models/core/build.h"
#include "models/core/error.h"

#include <QByteArray>
#include <QByteArrayView>
#include <QStringList>

#include <functional>
#include <optional>
#include <vector>

// The files that benchmark and test tools write, each recognised by its content.
namespace nightjar {

/// How the reason begins that a row passed only at a further attempt.
inline const QString passedOnRetryText = QStringLiteral("passed only when it was run again");

/// What a table's column holds.
enum class ColumnUse {
    Ignore,
    Name,      ///< part of the cell's name
    Parameter, ///< joins the cell's name as "/header=value"
    Metric,    ///< in a long table, the name of the row's metric
    Value,     ///< numbers: those of the row's metric, or of a metric named after the header
    Unit,
    Time, ///< when the row was measured
    Commit,
    Verdict,
    Property, ///< of the build, such as a version or the GPU
};
template <>
struct EnumNames<ColumnUse> {
    static constexpr std::array names{"ignore", "name", "parameter", "metric",  "value",
                                      "unit",   "time", "commit",    "verdict", "property"};
};

/// How the user assigned a table's column, by header text.
struct ColumnAssignment {
    QString header;
    ColumnUse use = ColumnUse::Ignore;
    QString unit{};
    std::optional<Direction> direction{};

    bool operator==(const ColumnAssignment&) const = default;
};

struct ResultInput {
    QByteArray bytes;
    QString path;     ///< for names that only the file name gives
    QString format{}; ///< one of resultFormatNames(); empty recognises it by content
    std::vector<ColumnAssignment> columns{};
    /// Reads a file near this one, such as asv's "../benchmarks.json", and gives nothing if there is none. May be
    /// empty.
    std::function<QByteArray(const QString& relativePath)> sibling{};
};

struct ResultRun {
    Build build;                   ///< results, commit and properties; its lane and time are left to the importer
    std::optional<Timestamp> time; ///< of the run, if the file says
    /// The GPU's model, else a host name that lasts, else the processor. Empty if the file names none of them.
    QString machine{};
};

struct ResultFile {
    QString format;
    std::vector<ResultRun> runs; ///< several for a history
    QStringList warnings;
};

/// A table that can be read once the user has said what its columns are. The message names the cause.
class AmbiguousColumns : public InputError {
public:
    AmbiguousColumns(const QString& message, std::vector<ColumnAssignment> columns, std::vector<QStringList> rows)
        : InputError(message), suggestion(std::move(columns)), firstRows(std::move(rows)) {}

    std::vector<ColumnAssignment> suggestion; ///< one for each column, in the file's order
    std::vector<QStringList> firstRows;       ///< those below the header
};

/// A cheap look at the first 4 KiB or so. It is false for Nightjar's and AORTA's reports.
bool mayBeResultFile(QByteArrayView head, const QString& path);

/// Nothing if no format recognises it. Throws InputError, saying where and why, if it is damaged or is not of the
/// format asked for.
std::optional<ResultFile> readResultFile(const ResultInput& input);

QStringList resultFormatNames();

} // namespace nightjar
