#include "models/analysis/detection/stages.h"
#include "models/core/statistics.h"

#include <array>
#include <optional>
#include <utility>

// A second level spoils the measure of noise on which a fit rests. So this works on the jumps from night to night,
// which need no fit, and which a step or a creep barely disturbs.
namespace nightjar::detection {
namespace {

/// How many nights before a spell, and of the spell, are compared at most.
constexpr int comparedNights = 150;
/// Fewer nights than this do not show that a series had one level.
constexpr int leastLeadIn = 6;
/// More nights away than this are a step, with some spikes back.
constexpr double largestShare = 0.75;

/// Consecutive nights away from the usual level.
struct Departure {
    int begin = 0;
    int end = 0;
    double usual = 0; ///< the level that it left
};

struct Bimodality {
    Alternation alternation;
    std::vector<int> explained; ///< the observations at its other level, once it is confirmed
};

double logChoose(int all, int chosen) {
    // A table, since lgamma() writes to a global.
    static const auto logFactorials = [] {
        std::array<double, 2 * comparedNights + 1> table{};
        for (std::size_t n = 2; n < table.size(); ++n)
            table[n] = table[n - 1] + std::log(static_cast<double>(n));
        return table;
    }();
    return logFactorials.at(all) - logFactorials.at(chosen) - logFactorials.at(all - chosen);
}

/// How many of some nights were followed by a departure.
struct Rate {
    int departures = 0;
    int nights = 0;
};

/// Fisher's exact test: the chance that so many of the departures fall in the later part, if both have one rate.
double chanceOfRise(Rate before, Rate after) {
    const int all = before.departures + after.departures;
    const double ways = logChoose(before.nights + after.nights, all);
    double chance = 0;
    for (int early = std::max(0, all - after.nights); early <= before.departures; ++early)
        chance += std::exp(logChoose(before.nights, early) + logChoose(after.nights, all - early) - ways);
    return chance;
}

/// The length that a further stay exceeds with this chance, after some stays of so many nights in all. Their rate is
/// itself uncertain, so the tail is a power law.
double unusualStay(int stays, int nights, double chance) {
    return nights * (std::pow(chance, -1.0 / stays) - 1);
}

int nightsAway(std::span<const Departure> spell) {
    int nights = 0;
    for (const Departure& departure : spell)
        nights += departure.end - departure.begin;
    return nights;
}

/// The pause that ends a spell of so many departures, with so many usual nights between them.
int endingPause(int departures, int usualNights) {
    constexpr double shortest = 10;
    constexpr double longest = 40;
    constexpr double chance = 0.005;
    return static_cast<int>(std::clamp(unusualStay(departures, usualNights + 1, chance), shortest, longest));
}

int usualNightsIn(std::span<const Departure> spell) {
    return spell.back().end - spell.front().begin - nightsAway(spell);
}

/// Whether so many nights away share a level. If not, they are spikes.
bool shareLevel(std::size_t nights, double distance, double width, double noise) {
    constexpr double widthPerSigma = 2.56; // `width` spans four fifths of them
    constexpr std::size_t few = 6;         // so few spikes are often alike by chance
    // A slow level is often the noisier one.
    const double widest = nights < few ? 0.04 * std::abs(distance) : std::max(1.5 * noise, 0.08 * std::abs(distance));
    return width / widthPerSigma <= widest;
}

/// How unlikely a spell must be to be confirmed.
double sureChance(std::span<const Departure> spell, double distance, bool isLevel) {
    constexpr double ofSpikes = 0.0001; // they come in clusters
    constexpr double ofLevel = 0.002;
    constexpr double ofLastingStays = 0.01; // each of which would have been reported as a step
    constexpr double ofFarLevel = 0.02;     // which is worth a look even if the series could always go there
    constexpr double farApart = 0.35;       // about 40% more, or 30% less
    if (!isLevel)
        return ofSpikes;
    if (std::abs(distance) >= farApart)
        return ofFarLevel;
    return nightsAway(spell) >= lastingNights * std::ssize(spell) ? ofLastingStays : ofLevel;
}

class SpellFinder {
public:
    explicit SpellFinder(const DraftFit& draft) : m_draft(draft), m_explained(draft.levels.size()) {}

    /// The spell that begins with the jump into this observation.
    std::optional<Bimodality> spellFrom(int onset) {
        constexpr int habit = comparedNights / 8;
        if (!standsOut(onset))
            return std::nullopt;
        // Most candidates fail. A spell with no more jumps than came before it does so without a closer look.
        const int earlier = jumpsWithin(onset - comparedNights, onset, jumpInto(onset), habit);
        if (earlier == habit)
            return std::nullopt;
        const int horizon = std::min(onset + 2 * comparedNights, m_draft.size());
        const std::vector<Departure> opening = departuresFrom(onset, horizon);
        if (std::ssize(opening) <= earlier + 1 || std::abs(jumpInto(onset)) <= distinctSigmas * noiseBefore(onset))
            return std::nullopt;
        std::optional<Bimodality> found = judge(opening, horizon);
        if (found && horizon < m_draft.size())
            found = judge(departuresFrom(onset, m_draft.size()), m_draft.size());
        if (found && !found->alternation.provisional)
            std::fill(m_explained.begin() + found->alternation.first, m_explained.begin() + found->alternation.last + 1,
                      true);
        return found;
    }

private:
    double jumpInto(int index) const { return m_draft.levels[index] - m_draft.levels[index - 1]; }
    bool jumpsLike(int index, double distance) const { return jumpInto(index) / distance > aboutAsFar; }

    /// In the nights [begin, end), those of earlier spells apart. The count stops at `enough`.
    int jumpsWithin(int begin, int end, double distance, int enough) const {
        int count = 0;
        for (int i = end - 1; i >= std::max(1, begin) && count < enough; --i)
            count += jumpsLike(i, distance) && !m_explained[i] ? 1 : 0;
        return count;
    }

    /// Of the usual nights before a spell. They reach back no further than to a long stay on its other level, since
    /// dips back to where a step came from are part of that step.
    Rate rateBefore(const Departure& first, double distance) const {
        Rate rate;
        int cameBack = 0; // the observation that ended the stay which the search is in, if any
        for (int i = first.begin - 1; i >= 0 && std::max(rate.nights, rate.departures) < comparedNights; --i) {
            if (m_explained[i])
                continue;
            ++rate.nights;
            const int stay = cameBack - i;
            if (i > 0 && jumpsLike(i, distance)) {
                ++rate.departures;
                rate.nights -= std::max(stay, 0);
                cameBack = 0;
            } else if (i > 0 && jumpsLike(i, -distance)) {
                cameBack = i;
            } else if (stay == settledNights || (i == 0 && stay > 0)) {
                const std::span<const double> levels = m_draft.slice(i, std::exchange(cameBack, 0));
                if (std::abs((median({levels.begin(), levels.end()}) - first.usual) / distance - 1) < 1 - aboutAsFar) {
                    rate.nights -= stay;
                    rate.departures += stay < settledNights ? 1 : 0;
                    break;
                }
            }
        }
        return {rate.departures, std::clamp(rate.nights, rate.departures, comparedNights)};
    }

    double noiseBefore(int end) const {
        constexpr std::size_t reach = 30;
        std::vector<double> jumps;
        for (int i = end - 1; i > 0 && jumps.size() < reach; --i) {
            if (!m_explained[i])
                jumps.push_back(std::abs(jumpInto(i)));
        }
        return sigmaPerMedianJump * median(std::move(jumps));
    }

    /// Whether a jump is large, and of a size that is new to the series. The cheap tests come first.
    bool standsOut(int index) const {
        constexpr int reach = 20;
        const double jump = jumpInto(index);
        // A long spell widens the noise of the whole series, so the last few nights are asked too.
        const double recent =
            std::abs(jumpInto(index - 1)) + std::abs(jumpInto(index - 2)) + std::abs(jumpInto(index - 3));
        return std::abs(jump) > smallestStep / largestShare &&
               std::abs(jump) > std::min({distinctSigmas * m_draft.noise.measured, 2 * recent, smallestJump}) &&
               jumpsWithin(index - reach, index, jump, habitualVisits) < habitualVisits;
    }

    /// Follows the series until it stays on one of its two levels.
    std::vector<Departure> departuresFrom(int onset, int end) const {
        constexpr double following = 0.25; // of each usual night's offset, so that the usual level may creep or step
        const std::span<const double> before = m_draft.slice(onset - leastLeadIn + 1, onset);
        double usual = median({before.begin(), before.end()});
        const double distance = m_draft.levels[onset] - usual;
        std::vector<Departure> spell;
        if (distance / jumpInto(onset) < aboutAsFar)
            return spell; // the return from a spike
        const auto isAway = [&](int i) { return (m_draft.levels[i] - usual) / distance > aboutAsFar; };
        int away = 0;
        for (int i = onset, deadline = onset + 1; i < std::min(deadline, end);) {
            if (!isAway(i)) {
                usual += following * std::clamp(m_draft.levels[i++] - usual, -std::abs(distance), std::abs(distance));
                continue;
            }
            const int begin = i;
            while (i < end && i - begin < settledNights && isAway(i))
                ++i;
            if (i - begin == settledNights)
                break;
            spell.push_back({begin, i, usual});
            away += i - begin;
            deadline = i + endingPause(static_cast<int>(spell.size()), i - onset - away);
        }
        return spell;
    }

    /// A spike well before the spell would date it too early.
    static bool beginsWithStraySpike(std::span<const Departure> spell) {
        constexpr double chance = 0.01;
        const std::span<const Departure> rest = spell.subspan(1);
        return std::ssize(rest) >= habitualVisits &&
               rest.front().begin - spell.front().end >
                   unusualStay(static_cast<int>(rest.size()) - 1, usualNightsIn(rest), chance);
    }

    /// The chance that the spell is more of what went before. What was beyond doubt on an earlier night stays so.
    double chanceOf(std::span<const Departure> spell, double distance) const {
        const int onset = spell.front().begin;
        const Rate before = rateBefore(spell.front(), distance);
        Rate after{1, 1};
        constexpr double hindsight = 20; // allows for the many nights on which the evidence could have peaked
        double latest = 1;
        double least = 1;
        for (std::size_t k = 1; k < spell.size(); ++k) {
            after = {after.departures + 1, after.nights + spell[k].begin - spell[k - 1].end};
            if (after.nights > comparedNights)
                break;
            latest = chanceOfRise(before, after);
            least = std::min(least, latest);
        }
        // Nights on one level at the very beginning may be a stay like any other, and real stays outlast chance.
        const double doubt = before.nights < settledNights ? 4 : 1;
        // Each earlier spike was a chance for a spell to begin, and each recent one is a further place at which to cut.
        constexpr int mostChances = 50;
        const int chances = (1 + jumpsWithin(0, onset, distance, mostChances)) * (1 + before.departures);
        return std::min(latest, hindsight * least) * doubt * chances;
    }

    /// Whether the series has since gone long enough without a jump of this size, on whichever level.
    bool hasEnded(std::span<const Departure> spell, double distance) const {
        const int needed = endingPause(static_cast<int>(spell.size()), usualNightsIn(spell));
        int calm = 0;
        for (int i = spell.back().end; i < m_draft.size() && calm < needed; ++i)
            calm = jumpsLike(i, distance) ? 0 : calm + 1;
        return calm == needed;
    }

    /// Whether the other level is far, or so often visited that the mean moves as by a step.
    bool isLarge(double usual, double distance, double share) const {
        const double change = m_draft.scale.relativeChange(usual, usual + distance);
        // Rounded values begin to flicker by one unit whenever their level drifts near a boundary.
        constexpr double largestRounding = 0.15;
        if (std::abs(distance) < outlierSigmas * m_draft.resolution)
            return change >= largestRounding;
        return change >= smallestJump || change * share >= smallestStep;
    }

    /// Whether the nights between the departures are back on a level. If not, the series has only grown noisy.
    bool comesBack(std::span<const Departure> spell, double distance) const {
        std::vector<double> offsets;
        for (std::size_t k = 1; k < spell.size(); ++k) {
            for (const double level : m_draft.slice(spell[k - 1].end, spell[k].begin))
                offsets.push_back(std::abs(level - spell[k - 1].usual));
        }
        constexpr double upperQuartileSigmas = 1.15; // of the size of normal noise
        return std::abs(distance) > distinctSigmas * quantile(std::move(offsets), 0.75) / upperQuartileSigmas;
    }

    std::optional<Bimodality> judge(std::span<const Departure> spell, int end) const {
        constexpr double earlyWarning = 4; // times the chance that would be sure
        constexpr int mostToWaitFor = 8;   // departures; after more, the doubt is about the nights before them
        if (std::ssize(spell) < habitualVisits || beginsWithStraySpike(spell))
            return std::nullopt;
        std::vector<double> offsets;
        for (const Departure& departure : spell) {
            for (const double level : m_draft.slice(departure.begin, departure.end))
                offsets.push_back(level - departure.usual);
        }
        const int onset = spell.front().begin;
        const double usual = spell.front().usual;
        const double distance = median(offsets);
        const double noise = noiseBefore(onset);
        // A night of ordinary noise can start the search shortly before a real spell, which it then misreads.
        const bool beginsHere =
            jumpsLike(onset, distance) && std::abs((spell[habitualVisits - 1].usual - usual) / distance) < aboutAsFar;
        const double share = nightsAway(spell) / (spell.back().end - onset + 1.0);
        if (!beginsHere || !isLarge(usual, distance, share) || std::abs(distance) < distinctSigmas * noise ||
            share > largestShare)
            return std::nullopt;

        // Noise that has merely grown is news only when it is wild, and none of its nights are on a level of their own.
        const bool hasTwoLevels = comesBack(spell, distance);
        if (!hasTwoLevels && m_draft.scale.relativeChange(usual, usual + distance) < alwaysLargeJump)
            return std::nullopt;

        const double width = quantile(offsets, 0.9) - quantile(offsets, 0.1);
        const bool isLevel = shareLevel(offsets.size(), distance, width, noise);
        const double chance = chanceOf(spell, distance) / sureChance(spell, distance, isLevel);
        const bool provisional = chance > 1 || nightsAway(spell) <= lastingNights;
        const bool isOver = hasEnded(spell, distance);
        const bool isYoung = end - spell.back().end < settledNights && std::ssize(spell) <= mostToWaitFor;
        if (provisional && (chance > earlyWarning || isOver || !isYoung || !isLevel))
            return std::nullopt;

        Bimodality found{{onset, spell.back().end - 1, m_draft.scale.toValue(usual),
                          m_draft.scale.toValue(usual + distance), provisional, isOver},
                         {}};
        // A night that went much further still may be the beginning of a step, so it stays in the fit.
        const double furthest = std::abs(distance) / aboutAsFar + width;
        for (const Departure& departure : spell) {
            for (int i = departure.begin; i < departure.end && !provisional && hasTwoLevels; ++i) {
                if (std::abs(m_draft.levels[i] - departure.usual) <= furthest)
                    found.explained.push_back(i);
            }
        }
        return found;
    }

    const DraftFit& m_draft;
    std::vector<bool> m_explained; ///< the nights within the spells found so far
};

} // namespace

std::vector<Alternation> takeOutAlternations(DraftFit& draft) {
    std::vector<Alternation> alternations;
    std::vector<int> explained;
    SpellFinder finder(draft);
    for (int i = leastLeadIn; i < draft.size(); ++i) {
        const std::optional<Bimodality> found = finder.spellFrom(i);
        if (!found)
            continue;
        const Alternation& spell = found->alternation;
        i = spell.last + 1;
        if (alternations.empty() || alternations.back().isOver) {
            alternations.push_back(spell);
        } else if (Alternation& open = alternations.back(); (open.other > open.usual) == (spell.other > spell.usual)) {
            open.last = spell.last;
            open.provisional = open.provisional && spell.provisional;
        } else {
            continue; // the same spell, seen from its other level
        }
        explained.insert(explained.end(), found->explained.begin(), found->explained.end());
    }
    leaveOut(draft, explained);
    return alternations;
}

} // namespace nightjar::detection
