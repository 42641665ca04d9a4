#include "models/experiments/ab_judge.h"

#include "models/analysis/significance.h"
#include "models/analysis/statistics.h"
#include "models/analysis/versions.h"
#include "models/core/wording.h"
#include "models/experiments/judge.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace nightjar {
namespace {

struct AbSide {
    BuildList runs;
    std::vector<const Result*> clean;

    std::vector<double> values(const QString& metric) const {
        std::vector<double> found;
        for (const Result* row : clean) {
            if (const auto value = row->value(metric))
                found.push_back(*value);
        }
        return found;
    }
    std::ptrdiff_t failures() const { return std::ssize(runs) - std::ssize(clean); }
};

enum class Difference { Differs, None, Unknown };

struct AbAnswer {
    Difference difference = Difference::Unknown;
    QString sentence;
    bool secondIsWorse = false;
};

AbAnswer compareBits(const AbSide& a, const AbSide& b) {
    QStringList same;
    for (const auto& [metric, value] : a.clean.front()->measurements) {
        const std::vector<double> inA = a.values(metric);
        const std::vector<double> inB = b.values(metric);
        if (!(metric.contains("checksum") || metric.contains("loss")) ||
            metricInfo(metric).direction != Direction::Unchanged || inB.empty())
            continue;
        const auto repeats = [](const std::vector<double>& values) {
            return std::set(values.begin(), values.end()).size() == 1;
        };
        if (!repeats(inA) || !repeats(inB))
            return {Difference::Unknown,
                    "Bits cannot be compared: " + metric + " does not repeat within " + (repeats(inA) ? "B." : "A.")};
        if (inA.front() != inB.front())
            return {Difference::Differs, "Bits differ: " + metric + " is " + exactText(inA.front()) +
                                             " in every run of A, and " + exactText(inB.front()) + " in B."};
        same << metric;
    }
    if (same.isEmpty())
        return {Difference::Unknown, "Bits cannot be compared: the cell reports no checksum or loss."};
    return {Difference::None,
            "Bits agree: " + listed(same) + (same.size() == 1 ? " is" : " are") + " the same in every run."};
}

/// Welch's interval for the difference of mean logarithms, with the smaller side's degrees of freedom.
AbAnswer compareSpeed(const AbSide& a, const AbSide& b, const QString& metric, Direction better) {
    constexpr double smallestThatMatters = 0.02;
    constexpr double widestToCallEqual = 0.05;
    struct Moments {
        double mean = 0;
        double varianceOfMean = 0;
    };
    const auto moments = [](const std::vector<double>& values) {
        const auto count = static_cast<double>(values.size());
        Moments result;
        for (const double value : values)
            result.mean += std::log(value) / count;
        for (const double value : values)
            result.varianceOfMean += std::pow(std::log(value) - result.mean, 2) / (count - 1) / count;
        return result;
    };
    const std::vector<double> inA = a.values(metric);
    const std::vector<double> inB = b.values(metric);
    const int degrees = static_cast<int>(std::min(inA.size(), inB.size())) - 1;
    if (degrees < 2 || std::ranges::min(inA) <= 0 || std::ranges::min(inB) <= 0)
        return {Difference::Unknown, "Speed cannot be compared: too few clean runs measured " + metric + '.'};
    const Moments first = moments(inA);
    const Moments second = moments(inB);
    const double change = second.mean - first.mean;
    const double margin = criticalT(0.05, degrees) * std::sqrt(first.varianceOfMean + second.varianceOfMean);
    const auto percent = [](double logRatio) { return percentText(100 * std::expm1(logRatio)); };
    const QString figures = metric + " is " + valueText(metric, std::exp(first.mean)) + " in A and " +
                            valueText(metric, std::exp(second.mean)) + " in B (" + percent(change) + "; 95% interval " +
                            percent(change - margin) + " to " + percent(change + margin) + ").";
    const bool worse = isWorse(better, change > 0);
    if (std::abs(change) > std::max(margin, smallestThatMatters))
        return {Difference::Differs, (worse ? "B is slower: " : "B is faster: ") + figures, worse};
    if (std::abs(change) + margin <= widestToCallEqual)
        return {Difference::None, "Speed agrees: " + figures};
    return {Difference::Unknown, "Speed is too noisy to tell, so run more rounds: " + figures};
}

QString loadedText(const Build& run) {
    QStringList parts;
    for (const StackPart& part : stackParts()) {
        if (!(run.stack.*part.member).isEmpty())
            parts << part.label + ' ' + run.stack.*part.member;
    }
    if (run.local)
        parts << run.local->libraryTexts();
    return parts.isEmpty() ? "nothing that it names" : parts.join(", ");
}

Outcome outcomeOfAb(const Symptom& symptom, const AbAnswer& bits, const AbAnswer& speed) {
    const bool aboutBits = symptom.kind == Symptom::Kind::ChangedBits;
    const AbAnswer& answer = aboutBits ? bits : speed;
    if ((!aboutBits && symptom.kind != Symptom::Kind::Slowdown) || answer.difference == Difference::Unknown)
        return Outcome::Inconclusive;
    return answer.difference == Difference::Differs && (aboutBits || answer.secondIsWorse) ? Outcome::Reproduced
                                                                                           : Outcome::NotReproduced;
}

} // namespace

Reproduction judgeAbRun(const RunPlan& plan, const std::vector<Build>& runs) {
    const std::vector<const Environment*> schedule = plan.schedule();
    AbSide a;
    AbSide b;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        AbSide& side = schedule.at(i) == schedule.front() ? a : b;
        side.runs.push_back(&runs[i]);
        if (const Result* row = runs[i].find(plan.cell); row->verdict == Verdict::Pass)
            side.clean.push_back(row);
    }

    Reproduction run = reproductionOf(plan);
    for (const auto& [name, side] : {std::pair{"A", &a}, {"B", &b}})
        run.differences << name + (": " + side->runs.front()->track().setup) + "; it loaded " +
                               loadedText(*side->runs.front()) + '.';
    if (schedule[0]->libraryFolder != schedule[1]->libraryFolder &&
        loadedText(*a.runs.front()) == loadedText(*b.runs.front()))
        run.differences << "Both sides report the same versions, so the library folders may have had no effect.";

    QStringList sentences{"A/B, " + counted(plan.options.rounds, "run") + " each, interleaved."};
    if (a.failures() + b.failures() > 0)
        sentences << QString("A failed in %1 of them, and B in %2.").arg(a.failures()).arg(b.failures());
    if (!a.clean.empty() && !b.clean.empty()) {
        const bool hasOwnMetric =
            plan.symptom.kind == Symptom::Kind::Slowdown && !a.values(plan.symptom.metric).empty();
        const QString steady = a.values(medianStepTimeMetric).empty() ? stepTimeMetric : medianStepTimeMetric;
        const AbAnswer bits = compareBits(a, b);
        const AbAnswer speed = hasOwnMetric ? compareSpeed(a, b, plan.symptom.metric, plan.symptom.better)
                                            : compareSpeed(a, b, steady, Direction::Lower);
        sentences << bits.sentence << speed.sentence;
        const bool areTheStacks =
            plan.target && plan.lastGoodStack && !stackChanges(*plan.lastGoodStack, plan.target->stack).empty() &&
            ranOnStack(*a.runs.front(), *plan.lastGoodStack) && ranOnStack(*b.runs.front(), plan.target->stack);
        if (areTheStacks && plan.options.inject.isEmpty()) {
            run.outcome = outcomeOfAb(plan.symptom, bits, speed);
        } else if (plan.symptom.kind != Symptom::Kind::None) {
            sentences << "This is no verdict on the nightly, since A and B are not known to be its last good and first "
                         "bad stacks.";
        }
    }
    run.explanation = sentences.join(' ');
    return run;
}

} // namespace nightjar
