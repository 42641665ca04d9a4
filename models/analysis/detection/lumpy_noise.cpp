#include "models/analysis/detection/stages.h"
#include "models/core/statistics.h"

#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <ranges>

// Real timings often gather on two or three levels, or on a floor with a long tail above it. Their standard deviation
// is then large, and hides a step that the eye sees at once, because every lump moves. Here the shape of the noise is
// learnt from the nights themselves, as a kernel density.
namespace nightjar::detection {
namespace {

/// The work grows with the square of the nights that are looked at together.
constexpr int windowNights = 120;
/// Fewer nights do not show the shape of their noise.
constexpr int leastSide = 10;
/// The gain for which what was fitted as if the noise were normal is changed.
constexpr double clearly = 6;

/// The width of the lumps, if it is much less than that of the noise as a whole. Nights that follow one another in
/// the same lump give the smallest jumps.
std::optional<double> lumpWidth(const DraftFit& draft) {
    constexpr double sigmaPerLowQuartile = 2.22; // of the jumps of normal noise
    constexpr double clearlyNarrower = 0.75;
    constexpr double lumpPerWidth = 0.75; // the jumps between lumps still widen that quartile
    std::vector<double> jumps;
    jumps.reserve(draft.levels.size());
    for (int i = 1; i < draft.size(); ++i)
        jumps.push_back(std::abs(draft.levels[i] - draft.levels[i - 1]));
    const double width = std::max(sigmaPerLowQuartile * quantile(std::move(jumps), 0.25), draft.resolution);
    const double spread = std::max(draft.noise.measured, draft.noise.swing / 2);
    return width < clearlyNarrower * spread * std::sqrt(1 - draft.noise.autocorrelation)
               ? std::optional(width * lumpPerWidth)
               : std::nullopt;
}

/// Student's t with three degrees of freedom, up to a factor: it has tails, and needs no exponential.
double closeness(double widths) {
    const double root = 1 / (1 + widths * widths);
    return root * root;
}

/// For each night, how many of those before it lie in its lump. A histogram makes that one look-up a night.
template <typename Levels>
std::vector<double> companyAmongEarlier(const Levels& levels, double width) {
    constexpr double binsPerWidth = 2;
    constexpr std::array weights{0.25, 0.65, 1.0, 0.65, 0.25}; // closeness(), bin by bin
    std::array<double, 512> histogram{};                       // it wraps around; lumps that far apart seldom meet
    std::vector<double> company;
    company.reserve(levels.size());
    for (const double level : levels) {
        const auto bin = static_cast<std::size_t>(static_cast<std::int64_t>(std::floor(level / width * binsPerWidth)));
        company.push_back(histogram[(bin + weights.size() / 2) % histogram.size()]);
        for (std::size_t k = 0; k < weights.size(); ++k)
            histogram[(bin + k) % histogram.size()] += weights[k];
    }
    return company;
}

/// Where the nights on each side resemble each other most, beside those across: the maximum mean discrepancy. Nothing
/// if it is no more than chance gives, which spares most windows the search.
std::optional<int> likeliestCut(std::span<const double> levels, double width) {
    constexpr double leastSigmas = 5;
    const std::vector<double> toEarlier = companyAmongEarlier(levels, width);
    const std::vector<double> toLater = companyAmongEarlier(std::views::reverse(levels), width);
    const auto size = static_cast<int>(levels.size());
    const double all = std::accumulate(toEarlier.begin(), toEarlier.end(), 0.0);
    double left = 0;
    double right = all;
    std::pair best{-HUGE_VAL, leastSide};
    for (int cut = 1; cut <= size - leastSide; ++cut) {
        left += toEarlier[cut - 1];
        right -= toLater[size - cut];
        const double m = cut;
        const double n = size - cut;
        if (cut >= leastSide)
            best = std::max(best, {left * n / (m - 1) + right * m / (n - 1) - (all - left - right), cut});
    }
    const double ofPair = 2 * all / (size * (size - 1));
    const double byChance = size * std::sqrt(ofPair * (1 - ofPair) / 3); // its standard deviation, roughly
    return best.first > leastSigmas * byChance ? std::optional(best.second) : std::nullopt;
}

/// The same noise on both sides of a night, but moved.
struct Shift {
    int begin = 0;
    double size = 0;
    double evidence = 0;
    std::vector<double> costs{}; ///< of beginning at each observation of the window instead
};

/// The nights of a window, in units of the width of a lump.
class ShiftSearch {
public:
    ShiftSearch(std::span<const double> levels, double width) : m_values(levels.begin(), levels.end()), m_width(width) {
        for (double& value : m_values)
            value /= width;
    }

    /// Its `begin` counts from the start of the window.
    Shift bestNear(int cut) const {
        Shift shift{cut};
        for (int pass = 0; pass < 2; ++pass) {
            shift.size = likeliestSize(shift.begin);
            shift.costs = costsOfBeginning(shift);
            const auto allowed = std::span(shift.costs).subspan(leastSide, size() - 2 * leastSide + 1);
            shift.begin = leastSide + static_cast<int>(std::ranges::min_element(allowed) - allowed.begin());
        }
        shift.evidence = costOf(m_values) - costOf(undo(shift));
        shift.size *= m_width;
        return shift;
    }

    /// As for a shift, but of a fit that leaves these residuals.
    double evidenceFor(std::vector<double> residuals) const {
        for (double& residual : residuals)
            residual /= m_width;
        return costOf(m_values) - costOf(residuals);
    }

private:
    int size() const { return static_cast<int>(m_values.size()); }

    /// The commonest difference between a night after the cut and one before it.
    double likeliestSize(int cut) const {
        constexpr int binsPerWidth = 4;
        constexpr int middle = 512;
        std::vector<int> counts(2 * middle + 1);
        for (int i = 0; i < cut; ++i) {
            for (int j = cut; j < size(); ++j) {
                const double bin = (m_values[j] - m_values[i]) * binsPerWidth + middle + 0.5;
                if (bin >= 0 && bin < 2 * middle + 1)
                    ++counts[static_cast<std::size_t>(bin)];
            }
        }
        std::pair best{0, middle};
        for (int bin = binsPerWidth; bin <= 2 * middle - binsPerWidth; ++bin) {
            int smoothed = 0;
            for (int offset = -binsPerWidth; offset <= binsPerWidth; ++offset)
                smoothed += (binsPerWidth + 1 - std::abs(offset)) * counts[bin + offset];
            if (smoothed > best.first)
                best = {smoothed, bin};
        }
        return static_cast<double>(best.second - middle) / binsPerWidth;
    }

    std::vector<double> undo(const Shift& shift) const {
        std::vector<double> values = m_values;
        for (double& value : std::span(values).subspan(shift.begin))
            value -= shift.size;
        return values;
    }

    /// Of a value in place of one of the nights, by the density of all the others.
    static double costAmong(std::span<const double> values, std::size_t place, double value) {
        constexpr double stray = 0.1; // a night that is like no other still has this much company
        double company = stray - closeness(value - values[place]);
        for (const double other : values)
            company += closeness(value - other);
        return -2 * std::log(company);
    }

    static double costOf(std::span<const double> values) {
        double cost = 0;
        for (std::size_t i = 0; i < values.size(); ++i)
            cost += costAmong(values, i, values[i]);
        return cost;
    }

    std::vector<double> costsOfBeginning(const Shift& shift) const {
        const std::vector<double> noise = undo(shift);
        std::vector<double> costs{0};
        for (std::size_t i = 0; i < noise.size(); ++i)
            costs.push_back(costs.back() + costAmong(noise, i, m_values[i]) -
                            costAmong(noise, i, m_values[i] - shift.size));
        return costs;
    }

    std::vector<double> m_values;
    double m_width;
};

/// The shift among the observations [begin, end), if there is one to report.
std::optional<Shift> shiftWithin(const DraftFit& draft, double width, int begin, int end, double level) {
    if (end - begin < 2 * leastSide)
        return std::nullopt;
    const std::optional<int> cut = likeliestCut(draft.slice(begin, end), width);
    if (!cut)
        return std::nullopt;
    Shift shift = ShiftSearch(draft.slice(begin, end), width).bestNear(*cut);
    shift.begin += begin;
    constexpr double forTheShape = 1.25; // of the penalty, since the shape was learnt from the same nights
    const double evidence = shift.evidence * std::pow(draft.noise.ofNight() / draft.noise.ofRun(), 2);
    if (evidence < forTheShape * draft.penalties[shift.begin] || !isLargeStep(draft, level, level + shift.size))
        return std::nullopt;
    return shift;
}

/// The two sides of a shift. The longer one gives the level, so that both lie on the same lump.
std::pair<Stretch, Stretch> sidesOf(const DraftFit& draft, const Stretch& whole, const Shift& shift) {
    const double from = shift.begin - whole.begin > whole.end - shift.begin
                            ? flatStretch(draft, whole.begin, shift.begin).from
                            : flatStretch(draft, shift.begin, whole.end).from - shift.size;
    const double to = from + shift.size;
    return {{whole.begin, shift.begin, from, from, whole.stepsIn}, {shift.begin, whole.end, to, to, true}};
}

/// A step that was placed as if the noise were normal moves to where its lumps moved, if that is clearly elsewhere.
void correctSteps(DraftFit& draft, double width) {
    for (std::size_t k = 1; k < draft.stretches.size(); ++k) {
        Stretch& before = draft.stretches[k - 1];
        Stretch& after = draft.stretches[k];
        if (!after.stepsIn || before.slopes() || after.slopes())
            continue;
        const int begin = std::max(before.begin, after.begin - windowNights / 2);
        const auto shift =
            shiftWithin(draft, width, begin, std::min(after.end, after.begin + windowNights / 2), before.to);
        if (!shift || shift->size * (after.from - before.to) <= 0)
            continue;
        const double favour = 2 * (draft.penalties[shift->begin] - draft.penalties[after.begin]);
        if (shift->costs[after.begin - begin] - shift->costs[shift->begin - begin] > clearly + favour)
            before.end = after.begin = shift->begin;
    }
}

/// The spread of the lumps blurs a step, which may then have passed for a creep.
void correctCreeps(DraftFit& draft, double width) {
    std::vector<Stretch>& all = draft.stretches;
    for (auto slope = all.begin(); slope != all.end(); ++slope) {
        if (!slope->slopes() || slope->size() > windowNights)
            continue;
        // The ramp includes the flat ends that it runs into without a jump.
        const auto meet = [](const Stretch& before, const Stretch& after) { return before.to == after.from; };
        const auto first = slope != all.begin() && meet(slope[-1], *slope) ? slope - 1 : slope;
        const auto last = slope + 1 != all.end() && meet(*slope, slope[1]) ? slope + 1 : slope;
        const int begin = std::max(first->begin, slope->begin - windowNights / 2);
        const int end = std::min(last->end, slope->end + windowNights / 2);
        const std::optional<Shift> shift = shiftWithin(draft, width, begin, end, slope->from);
        if (!shift)
            continue;
        std::vector<double> residuals;
        for (int i = begin; i < end; ++i)
            residuals.push_back(draft.levels[i] - slope->levelAt(std::clamp(i, slope->begin, slope->end - 1)));
        if (shift->evidence < ShiftSearch(draft.slice(begin, end), width).evidenceFor(std::move(residuals)) + clearly)
            continue;
        const auto [before, after] = sidesOf(draft, {first->begin, last->end, 0, 0, first->stepsIn}, *shift);
        slope = all.insert(all.erase(first, last + 1), {before, after}) + 1;
    }
}

std::optional<Shift> strongestShift(const DraftFit& draft, double width, const Stretch& stretch) {
    std::optional<Shift> strongest;
    for (int begin = stretch.begin, end = begin; end < stretch.end; begin += windowNights / 2) {
        end = std::min(begin + windowNights, stretch.end);
        std::optional<Shift> shift = shiftWithin(draft, width, begin, end, stretch.from);
        if (shift && (!strongest || shift->evidence > strongest->evidence))
            strongest = std::move(shift);
    }
    return strongest;
}

} // namespace

void findStepsInLumpyNoise(DraftFit& draft) {
    const std::optional<double> width = draft.size() < 2 * leastSide ? std::nullopt : lumpWidth(draft);
    if (!width)
        return;
    correctSteps(draft, *width);
    correctCreeps(draft, *width);
    std::vector<Stretch>& all = draft.stretches;
    for (std::size_t k = 0; k < all.size();) {
        const std::optional<Shift> shift = all[k].slopes() ? std::nullopt : strongestShift(draft, *width, all[k]);
        if (!shift) {
            ++k;
            continue;
        }
        const auto [before, after] = sidesOf(draft, all[k], *shift);
        all[k] = after;
        all.insert(all.begin() + static_cast<std::ptrdiff_t>(k), before);
    }
}

} // namespace nightjar::detection
