#include "views/charts/axes.h"

#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "models/core/wording.h"

#include <QLocale>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

double roundStep(double atLeast) {
    const double decade = std::pow(10, std::floor(std::log10(atLeast)));
    for (const double factor : {1.0, 2.0, 5.0}) {
        if (factor * decade >= atLeast)
            return factor * decade;
    }
    return 10 * decade;
}

std::vector<double> multiplesIn(Range range, double step) {
    constexpr int mostTicks = 100; // a step below the precision of the values would never reach the end
    std::vector<double> values;
    const double first = std::ceil(range.low / step);
    for (int i = 0; i < mostTicks && (first + i) * step <= range.high; ++i)
        values.push_back((first + i) * step + 0.0); // adding 0.0 turns -0 into 0
    return values;
}

QString tickNumber(double value, double step) {
    const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)));
    if (decimals > 12 || std::abs(value) >= 1e15 || (step >= 1e12 && value != 0))
        return QString::number(value, 'g', 10);
    return QLocale(QLocale::English, QLocale::UnitedStates).toString(value, 'f', decimals);
}

PlotAxis axisOfSlots(qsizetype count, std::function<QString(int)> label) {
    return {{-0.5, static_cast<double>(count) - 0.5}, static_cast<int>(count), std::move(label)};
}

} // namespace

std::vector<Tick> linearTicks(Range range, int most) {
    const double step = roundStep(range.span() / std::max(1, most));
    std::vector<Tick> ticks;
    for (const double value : multiplesIn(range, step))
        ticks.push_back({value, tickNumber(value, step)});
    return ticks;
}

std::vector<Tick> logTicks(Range range, int most) {
    std::vector<Tick> ticks;
    if (range.span() < 1) {
        ticks = linearTicks({std::pow(10, range.low), std::pow(10, range.high)}, most);
        for (Tick& tick : ticks)
            tick.position = std::log10(tick.position);
        return ticks;
    }
    const double perDecade = most / range.span();
    const auto factors = perDecade >= 3   ? std::vector{1.0, 2.0, 5.0}
                         : perDecade >= 2 ? std::vector{1.0, 3.0}
                                          : std::vector{1.0};
    for (const double exponent : multiplesIn({std::floor(range.low), range.high}, std::ceil(1 / perDecade))) {
        const double decade = std::pow(10, exponent);
        for (const double factor : factors) {
            if (const double position = exponent + std::log10(factor); range.contains(position))
                ticks.push_back({position, tickNumber(factor * decade, decade)});
        }
    }
    return ticks;
}

std::vector<Tick> dateTicks(Range range, int most) {
    using namespace std::chrono;
    const double atLeast = range.span() / std::max(1, most);
    double step = std::ceil(atLeast / 28) * 28;
    for (const double days : {14.0, 7.0, 4.0, 2.0, 1.0, 1 / 2.0, 1 / 4.0, 1 / 12.0, 1 / 24.0, 1 / 96.0, 1 / 288.0}) {
        if (days >= atLeast)
            step = days;
    }
    std::vector<Tick> ticks;
    for (const double day : multiplesIn(range, step)) {
        const Timestamp time(round<minutes>(duration<double, days::period>(day)));
        const bool isMidnight = time == floor<days>(time);
        ticks.push_back({day, isMidnight ? axisDateText(time, range.span()) : minuteText(time).section(' ', 1, 1)});
    }
    return ticks;
}

std::vector<Tick> slotTicks(Range range, int most, const PlotAxis& axis) {
    // Counted back from the last slot: the newest build must have its date, since a long gap may lie before it.
    const auto last = static_cast<double>(axis.slotCount - 1);
    const Range back{std::max(0.0, range.low) - last, std::min(last, range.high) - last};
    std::vector<Tick> ticks;
    for (const double offset : multiplesIn(back, std::max(1.0, std::ceil(range.span() / std::max(1, most)))))
        ticks.push_back({last + offset, axis.slotLabel(static_cast<int>(last + offset))});
    return ticks;
}

QString axisDateText(Timestamp time, double spanInDays) {
    constexpr double yearMattersFrom = 300;
    return spanInDays >= yearMattersFrom ? dateText(time) : QLocale::c().toString(utcDate(time), "MMM d");
}

BuildAxis::BuildAxis(const BuildList& builds, Spacing spacing) : gaps(followsGap(builds)) {
    const double days = daysSinceEpoch(builds.back()->generatedAt) - daysSinceEpoch(builds.front()->generatedAt);
    QList<Timestamp> times;
    for (const Build* build : builds) {
        positions.push_back(spacing == Spacing::Calendar ? daysSinceEpoch(build->generatedAt)
                                                         : static_cast<double>(times.size()));
        times << build->generatedAt;
    }
    const auto label = [times, days](int slot) {
        return days < 1 && times.size() > 1 ? minuteText(times.at(slot)).section(' ', 1, 1)
                                            : axisDateText(times.at(slot), days);
    };
    const double margin = std::max(0.5, days * 0.015);
    axis = spacing == Spacing::Even ? axisOfSlots(times.size(), label)
                                    : PlotAxis{{positions.front() - margin, positions.back() + margin}};

    // A band ends half a day from its last build: which stack ran on the days that follow is not known.
    for (const StackSpan& span : stackSpans(builds)) {
        Range x{positions[span.first] - 0.5, positions[span.last] + 0.5};
        if (span.first > 0 && !gaps[span.first])
            x.low = (positions[span.first - 1] + positions[span.first]) / 2;
        if (span.last + 1 < std::ssize(builds) && !gaps[span.last + 1])
            x.high = (positions[span.last] + positions[span.last + 1]) / 2;
        bands.push_back({x, span.labels()});
    }
}

PlotAxis slotAxis(const QStringList& labels) {
    return axisOfSlots(std::max<qsizetype>(1, labels.size()), [labels](int slot) { return labels.value(slot); });
}

QString buildToolTip(const Build& build) {
    QStringList lines{build.lane + ' ' + minuteText(build.generatedAt), stackText(build.properties),
                      build.commit.id.isEmpty() ? QString() : "commit " + build.commit.shortId()};
    lines.removeAll(QString());
    return lines.join('\n');
}

} // namespace nightjar
