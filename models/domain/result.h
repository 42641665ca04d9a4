#pragma once

#include "models/domain/local_run.h"
#include "models/domain/matrix.h"
#include "models/domain/measurements.h"
#include "models/domain/verdict.h"

#include <QStringList>

#include <memory>
#include <vector>

namespace nightjar {

/// A bound that the nightly applied.
struct Bound {
    QString metric;
    QString policy; ///< "min", "max" or "equal"; kept as text because reports may hold others
    std::optional<double> observed;
    std::optional<double> limit; ///< without one, the metric only has to exist

    bool holds() const;
};

struct Trials {
    int total = 0;
    int passed = 0;
    int failed = 0;
    int errored = 0;
};

/// One row of a report: a cell, or a whole entry that produced no cells.
struct Result {
    // What a pass over years of rows looks at comes first, to share cache lines.
    QString cell; ///< "entry::name", or just the entry's name when the row stands for the whole entry
    Verdict verdict = Verdict::Skip;
    int position = 0; ///< in the report's `entries`
    Measurements measurements;
    QString stepTimeSource;
    QString entry;
    QString recipe;
    QStringList reasons;
    QString error;
    std::vector<Bound> bounds;
    std::optional<Trials> trials;
    std::optional<LocalResult> local;
    QString matrixFolder{}; ///< known while importing; a loaded row has `matrix` instead
    std::shared_ptr<const MatrixCell> matrix{};

    std::optional<double> value(const QString& metric) const { return measurements.value(metric); }
    bool isWholeEntry() const { return cell.size() == entry.size(); }
    /// The extra row by which the nightly says that nothing ran. It is no cell.
    bool isOutageMarker() const;
    bool ran() const { return verdict != Verdict::Skip && !isOutageMarker(); }
    /// The reasons, and the error unless a reason already quotes it.
    QStringList explanations() const;
};

QString cellKey(const QString& entry, const QString& cellName);
QString entryOf(const QString& cell);

} // namespace nightjar
