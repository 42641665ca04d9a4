#include "views/charts/axis_ticks.h"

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

} // namespace nightjar
