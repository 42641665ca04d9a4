#pragma once

#include "models/analysis/analysis.h"
#include "models/analysis/comparison.h"
#include "models/report/document.h"

#include <functional>
#include <variant>

namespace nightjar {

struct BuildSubject {
    const Build* build = nullptr;
    QString cell{}; ///< empty for the whole build

    /// The build's rows, or just the cell's.
    std::vector<const Result*> rows() const;
};

/// What a summary is about. It points into an Analysis. A finding about artifacts goes by its newest one.
using Subject = std::variant<BuildSubject, const Finding*, Comparison, const Artifact*>;

struct ChartRequest {
    Lane lane;
    QString cell;
    QString metric;
    const Build* focus = nullptr; ///< a long history is cut to the builds around this one
};

/// Returns a PNG. Charts need widgets, so the application supplies this.
using ChartRenderer = std::function<QByteArray(const Analysis&, const ChartRequest&)>;

struct SummaryContext {
    const Analysis& analysis;
    QStringList nativeCells{};   ///< what the bundled runner can run, so that no other cell is offered to it
    ChartRenderer renderChart{}; ///< without one, there are no charts

    const History& history() const { return *analysis.history; }
    void addChart(doc::Document& out, const ChartRequest& request) const;
};

/// The chart of a finding's most telling item. Nothing for a finding without cells.
std::optional<ChartRequest> chartOf(const Finding& finding);

/// That one, then those of its other metrics and cells, up to `most` in all.
std::vector<ChartRequest> chartsOf(const Finding& finding, std::size_t most);

/// What to chart of a row when nothing says which metric: its step time, else its first timing or rate.
QString mainMetricOf(const Result& row);

Subject subjectOf(const Finding& finding);
/// The repository of its builds, as a web address; empty if they name none.
QString repositoryOf(const Subject& subject);

} // namespace nightjar
