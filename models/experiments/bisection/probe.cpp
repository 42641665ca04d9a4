#include "models/experiments/bisection/probe.h"

#include "models/core/error.h"
#include "models/core/statistics.h"
#include "models/core/wording.h"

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

/// The difference in units of the runs' spread. A gain counts for less than a loss.
double clarityOf(const Probe& probe, const Metric& metric, const std::vector<CommandRun>& good,
                 const std::vector<CommandRun>& bad) {
    const std::vector<double> before = valuesRead(probe, good);
    const std::vector<double> after = valuesRead(probe, bad);
    if (before.empty() || after.empty())
        return -1;
    const auto spread = [](const std::vector<double>& values) {
        return std::ranges::max(values) - std::ranges::min(values);
    };
    const double change = median(after) - median(before);
    const double floor = (metric.isNoisy() ? 0.02 : 1e-12) * std::abs(median(before));
    const bool isGain = metric.isNoisy() && !isWorse(metric.direction, change > 0);
    return change == 0 ? 0 : (isGain ? 0.3 : 1) * std::abs(change) / (spread(before) + spread(after) + floor);
}

bool isCalled(const Result& row, const QString& name) {
    return name.isEmpty() || row.cell == name || row.entry == name || row.nameInEntry() == name;
}

} // namespace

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
    std::vector<std::pair<double, Probe>> measures;
    QStringList known;
    for (const Result& row : std::as_const(rows)) {
        known << row.cell;
        if (isCalled(row, cell) && metric.isEmpty())
            failures.push_back({Signal::Failure, row.cell});
        for (const Metric* info : row.measurements.metrics()) {
            known << info->name;
            const bool isNamed = info->name == metric || (!info->describesRun() && isCalled(row, metric));
            if (!isNamed || !isCalled(row, cell))
                continue;
            const Probe probe = Probe::of(row.cell, *info);
            failures.push_back({Signal::Failure, row.cell, info->name});
            measures.emplace_back(clarityOf(probe, *info, good, bad), probe);
        }
    }
    known.removeDuplicates();
    if (failures.empty() && !(cell + metric).isEmpty())
        throw InputError("the good end gives no " + (cell + ' ' + metric).trimmed() + "; " +
                         (known.isEmpty() ? lackOf("results", first).problem : "it has " + listedBriefly(known)));
    if (metric.isEmpty())
        failures.emplace_back();
    for (const Probe& failure : failures) {
        if (failsOnlyAtBadEnd(failure, good, bad))
            return failure;
    }
    if (measures.empty())
        return cell.isEmpty() ? Probe() : failures.front();
    Probe clearest = std::ranges::max(measures, {}, &std::pair<double, Probe>::first).second;
    clearest.chosenAmong = static_cast<int>(measures.size());
    return clearest;
}

} // namespace nightjar
