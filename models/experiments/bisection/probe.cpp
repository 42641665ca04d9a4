#include "models/experiments/bisection/probe.h"

#include "models/core/error.h"
#include "models/core/statistics.h"
#include "models/core/wording.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

using search::Signal;

std::optional<Result> rowOfRun(const CommandRun& run, const QString& cell) {
    if (const Result* row = run.results ? run.results->find(cell) : nullptr)
        return *row;
    return cell == commandCell ? std::optional(commandRow(run.program)) : std::nullopt;
}

ExperimentStep unusableStep(const QString& problem) {
    return {.kind = StepKind::Unusable, .problem = problem};
}

ExperimentStep lackOf(const QString& what, const CommandRun& run) {
    if (!run.program.succeeded())
        return unusableStep("it gave no " + what + " (" + run.program.endText() + ')');
    QStringList cells;
    for (const Result& row : run.results ? run.results->results : QList<Result>())
        cells << row.cell;
    const QString instead = cells.isEmpty() ? QString() : "; its cells are " + listedBriefly(cells);
    return unusableStep(run.unreadable.isEmpty() ? "it gave no " + what + instead : run.unreadable);
}

bool isInvalidValue(const Metric& metric, double value) {
    return !std::isfinite(value) || (metric.role == Role::Timing && value <= 0);
}

std::vector<double> valuesRead(const Probe& probe, const std::vector<CommandRun>& runs) {
    std::vector<double> values;
    for (const CommandRun& run : runs) {
        if (const ExperimentStep step = probe.read(run, true); step.kind == StepKind::Sample)
            values.push_back(step.value);
    }
    return values;
}

bool failsOnlyAtBadEnd(const Probe& probe, const std::vector<CommandRun>& good, const std::vector<CommandRun>& bad) {
    return std::ranges::count(valuesRead(probe, bad), 1.0) > 0 && std::ranges::count(valuesRead(probe, good), 0.0) > 0;
}

/// How a metric differs between the ends.
struct EndsContrast {
    Probe probe;
    bool isClear = false; ///< beyond the runs' spread
    bool isGain = false;
    double weight = -1;
    std::optional<double> percent{};

    auto rank() const { return std::tuple(isClear && !isGain, isClear, weight); }
    QString text() const {
        const bool showsPercent = percent && std::abs(*percent) >= 0.05;
        return probe.text() + (showsPercent ? " (" + percentText(*percent) + ')' : QString());
    }
};

EndsContrast contrastOfEnds(const Probe& probe, const Metric& metric, const std::vector<CommandRun>& good,
                            const std::vector<CommandRun>& bad) {
    constexpr double slightShare = 0.02;
    const std::vector<double> before = valuesRead(probe, good);
    const std::vector<double> after = valuesRead(probe, bad);
    if (before.empty() || after.empty())
        return {probe};
    const double spread =
        std::ranges::max(before) - std::ranges::min(before) + std::ranges::max(after) - std::ranges::min(after);
    const double change = median(after) - median(before);
    if (change == 0 || std::isnan(change + spread))
        return {.probe = probe, .weight = 0};
    if (probe.signal == Signal::Hash)
        return {.probe = probe, .isClear = spread == 0, .weight = spread == 0 ? 1 / slightShare : 0};
    // An exact value differs clearly by however little, but that little must not outweigh a slowdown.
    const double slight = slightShare * std::abs(median(before));
    const bool isGain = metric.direction != Direction::None && !isWorse(metric.direction, change > 0);
    return {probe, std::abs(change) > spread + (metric.isNoisy() ? slight : 0), isGain,
            (isGain ? 0.3 : 1) * std::abs(change) / (spread + slight), percentChange(median(before), median(after))};
}

Probe mostTellingProbe(std::vector<EndsContrast> contrasts) {
    std::ranges::stable_sort(contrasts, std::greater(), &EndsContrast::rank);
    const EndsContrast& first = contrasts.front();
    QStringList others;
    for (const EndsContrast& other : contrasts) {
        if (other.isClear && &other != &first)
            others << other.text();
    }
    QStringList remarks;
    if (first.isClear && first.isGain && contrasts.size() > 1)
        remarks << "No metric clearly got worse, so the search followed an improvement.";
    if (!others.isEmpty())
        remarks << "The ends also differ in " + listedBriefly(others) +
                       ", which may have another cause; --cell and --metric choose what is searched.";
    Probe probe = first.probe;
    probe.chosenAmong = static_cast<int>(contrasts.size());
    probe.remark = remarks.join(' ');
    return probe;
}

bool isCalled(const Result& row, const QString& name) {
    return name.isEmpty() || row.cell == name || row.entry == name || row.nameInEntry() == name;
}

QString whyNothingIsCalled(const QList<Result>& rows, const QString& cell, const QString& metric) {
    QStringList cells;
    QStringList metrics;
    bool hasCell = false;
    for (const Result& row : rows) {
        cells << row.cell;
        if (!isCalled(row, cell))
            continue;
        hasCell = true;
        for (const Metric* info : row.measurements.metrics())
            metrics << info->name;
    }
    metrics.removeDuplicates();
    if (!hasCell)
        return "the good end has no cell '" + cell + "'; it has " + listedBriefly(cells);
    return "the good end has no metric '" + metric + "'" + (cell.isEmpty() ? QString() : " in " + cell) + "; it has " +
           (metrics.isEmpty() ? "none" : listedBriefly(metrics));
}

} // namespace

bool failAlike(const QString& first, const QString& second) {
    static const QRegularExpression ending(R"(^((exit code|signal) \d+|a hang))");
    static const QRegularExpression kind(R"(\b[A-Z]\w*(Error|Exception)\b)");
    return ending.match(first).captured() == ending.match(second).captured() &&
           kind.match(first).captured() == kind.match(second).captured();
}

bool isHang(const ExperimentStep& step) {
    return step.problem.startsWith("a hang,");
}

bool isLostToFailure(const ExperimentStep& step) {
    static const QRegularExpression lost(R"(^it gave no .* \((exit code|signal) \d)");
    return step.kind == StepKind::Unusable && step.problem.contains(lost);
}

Probe Probe::of(const QString& cell, const Metric& metric) {
    const Signal signal = metric.isFingerprint() ? Signal::Hash : metric.isNoisy() ? Signal::Noisy : Signal::Exact;
    return {signal, cell, metric.name, metric.unit};
}

QString Probe::text() const {
    if (cell == commandCell)
        return metric.isEmpty() ? "the command" : "the command's wall time";
    return metric.isEmpty() || metric == cell ? cell : cell + ' ' + metric;
}

QString Probe::valueText(double value) const {
    if (signal == Signal::Failure)
        return QString::number(std::round(100 * value)) + '%';
    return ((signal == Signal::Noisy ? roundedText(value) : exactText(value)) + ' ' + unit).trimmed();
}

std::optional<ExperimentStep> mishapOf(const CommandRun& run, bool hangsFail) {
    constexpr int cannotBeTested = 125;
    const ChildExit& exit = run.program.exit;
    if (exit.cause == ChildExit::Cause::Hung && hangsFail)
        return std::nullopt;
    if (exit.cause == ChildExit::Cause::Exited && exit.code == cannotBeTested)
        return ExperimentStep{.kind = StepKind::Skipped, .problem = "the command gave " + run.program.endText()};
    const QString accident = run.program.accident();
    return accident.isEmpty() ? std::nullopt : std::optional(unusableStep(accident));
}

ExperimentStep Probe::read(const CommandRun& run, bool hangsFail) const {
    if (const auto mishap = mishapOf(run, hangsFail && signal == Signal::Failure))
        return *mishap;
    const std::optional<Result> row = rowOfRun(run, cell);
    if (!row || !row->ran())
        return lackOf("result for " + cell, run);
    if (metric.isEmpty())
        return row->verdict != Verdict::Fail
                   ? ExperimentStep()
                   : ExperimentStep{.value = 1, .problem = abridged(row->explanations().value(0))};
    const std::optional<double> value = row->measured(metric);
    if (!value)
        return lackOf("value for " + text(), run);
    const bool isInvalid = isInvalidValue(row->metric(metric), *value);
    if (signal == Signal::Failure)
        return {.value = isInvalid ? 1.0 : 0.0};
    if (signal == Signal::Noisy && isInvalid)
        return unusableStep(text() + " was " + exactText(*value));
    return {.value = *value * unitFactor(row->metric(metric).unit, unit).value_or(1)};
}

Probe chooseProbe(const std::vector<CommandRun>& good, const std::vector<CommandRun>& bad, const QString& cell,
                  const QString& metric) {
    const CommandRun& first = good.front();
    QList<Result> rows = first.results ? first.results->results : QList<Result>();
    if (cell == commandCell && metric.isEmpty())
        return {};
    if (metric == wallTimeMetric &&
        std::ranges::none_of(rows, [&](const Result& row) { return row.measured(metric).has_value(); }))
        rows = {commandRow(ProgramRun())};

    std::vector<Probe> failures;
    std::vector<EndsContrast> measures;
    for (const Result& row : std::as_const(rows)) {
        if (isCalled(row, cell) && metric.isEmpty())
            failures.push_back({Signal::Failure, row.cell});
        for (const Metric* info : row.measurements.metrics()) {
            const bool isNamed = info->name == metric || (!info->describesRun() && isCalled(row, metric));
            if (!isNamed || !isCalled(row, cell))
                continue;
            const Probe probe = Probe::of(row.cell, *info);
            failures.push_back({Signal::Failure, row.cell, info->name});
            measures.push_back(contrastOfEnds(probe, *info, good, bad));
        }
    }
    if (failures.empty() && !(cell + metric).isEmpty())
        throw InputError(rows.isEmpty() ? "the good end gives no " + (cell + ' ' + metric).trimmed() + "; " +
                                              lackOf("results", first).problem
                                        : whyNothingIsCalled(rows, cell, metric));
    if (metric.isEmpty())
        failures.emplace_back();
    for (const Probe& failure : failures) {
        if (failsOnlyAtBadEnd(failure, good, bad))
            return failure;
    }
    if (measures.empty())
        return cell.isEmpty() ? Probe() : failures.front();
    return mostTellingProbe(std::move(measures));
}

} // namespace nightjar
