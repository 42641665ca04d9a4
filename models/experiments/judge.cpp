#include "models/experiments/judge.h"

#include "models/analysis/statistics.h"
#include "models/core/metric.h"
#include "models/core/wording.h"
#include "models/experiments/command_text.h"
#include "models/experiments/local_baseline.h"

#include <algorithm>

namespace nightjar {
namespace {

struct Ruling {
    Outcome outcome = Outcome::Inconclusive;
    QString explanation;
    QString nextStep;
};

QString vendorOf(const Build& build) {
    if (build.local)
        return build.local->vendor;
    return build.stack.rocm.isEmpty() && build.stack.hip.isEmpty() ? QString() : "amd";
}

QString failureRateText(const std::optional<Trials>& trials, bool stoppedAtFirstFailure) {
    if (!trials || trials->total < 2)
        return {};
    const int failures = trials->failed + trials->errored;
    const auto [low, high] = wilsonInterval(failures, trials->total);
    const auto percent = [](double fraction) { return fraction < 1e-9 ? "0%" : roundedText(100 * fraction, 2) + '%'; };
    return QString("%1 of %2 trials failed: a rate of ").arg(failures).arg(trials->total) +
           percent(static_cast<double>(failures) / trials->total) + " (95% interval " + percent(low) + " to " +
           percent(high) + ")." +
           (stoppedAtFirstFailure && failures > 0 ? " Stopping at the first failure makes that an overestimate." : "");
}

class RunJudge {
public:
    RunJudge(const History& history, const RunPlan& plan, const Build& local)
        : m_history(history),
          m_plan(plan),
          m_local(local),
          m_result(*local.find(plan.cell)),
          m_environment(local.local.value_or(LocalEnvironment())),
          m_details(m_result.local.value_or(LocalResult())) {}

    Ruling rule() const {
        using Kind = Symptom::Kind;
        if (m_local.hasInjectedFault())
            return {Outcome::Inconclusive, "The fault was injected, so this run says nothing about the nightly.",
                    "Run again without the injection."};
        if (m_plan.symptom.kind == Kind::None || m_plan.symptom.kind == Kind::Outage)
            return {Outcome::Inconclusive, "There was no failure to reproduce; the run's own verdict is the answer.",
                    failed() ? "Read the log: the fault is this machine's own." : ""};
        if (failed())
            return ruleOnFault();
        if (m_plan.symptom.bound && isLikeForLike())
            return ruleOnNightlysBound(*m_plan.symptom.bound);
        if (m_plan.symptom.kind == Kind::ChangedBits)
            return ruleOnBits();
        return m_plan.symptom.kind == Kind::Slowdown ? ruleOnSpeed() : ruleOnCleanTrials();
    }

    QStringList differences() const {
        if (m_plan.isOriginal())
            return departuresFromNightly();
        QStringList found;
        if (m_plan.target && !m_plan.target->local) {
            const Build& nightly = *m_plan.target;
            found << "Code: Nightjar's native runner, without PyTorch or AORTA.";
            found << "Device: " + m_environment.device + " (" + m_environment.backend + " backend); " +
                         (vendorOf(nightly) == "amd" ? "the nightly ran on an AMD GPU that its report does not name."
                                                     : "the nightly's report names none.");
            const QStringList libraries = m_environment.libraryTexts();
            const QString stack = nightly.stack.label();
            found << "Stack: " + (libraries.isEmpty() ? "not stated" : libraries.join(", ")) + "; the nightly's is " +
                         (stack.isEmpty() ? "not stated" : stack) + '.';
            found << rankDifference();
        } else if (m_plan.target && m_plan.target->track() != m_local.track()) {
            found << "Set-up: " + m_local.track().setup + "; the earlier run had " + m_plan.target->track().setup + '.';
        }
        if (m_plan.target && m_details.scale != "full")
            found << "Scale: " + m_details.scale + ", not the recipe's size.";
        return found;
    }

private:
    bool failed() const { return m_result.verdict == Verdict::Fail; }

    /// Only a machine with the nightly's kind of GPU can load the nightly's stacks.
    QString bothStacksStep() const {
        if (m_plan.isOriginal() && !isLikeForLike())
            return originalStep();
        const bool canLoadThem = m_plan.target && vendorOf(*m_plan.target) == m_environment.vendor;
        return QString("Make an A/B run of the last good against the first bad stack") +
               (canLoadThem ? "." : ", on a machine with the nightly's kind of GPU.");
    }

    /// One sentence, or none when the run had the nightly's ranks.
    QStringList rankDifference() const {
        const Result* row = m_plan.target ? m_plan.target->find(m_plan.cell) : nullptr;
        if (row == nullptr || ranksOf(*row) == m_details.ranks)
            return {};
        return {QString("Ranks: %1; the nightly had %2.").arg(m_details.ranks).arg(ranksOf(*row))};
    }

    std::vector<double> earlierValues() const {
        std::vector<double> values;
        for (const Result* row : localBaseline(m_history, m_local, m_plan.cell)) {
            if (const auto value = row->value(m_plan.symptom.metric))
                values.push_back(*value);
        }
        return values;
    }

    /// What keeps a run of AORTA itself from being like for like. Only without any do the nightly's bounds apply.
    QStringList departuresFromNightly() const {
        const Build nightly = m_plan.target.value_or(Build());
        const auto stated = [](const QString& text) { return text.isEmpty() ? "not stated" : text; };
        QStringList found;
        if (!m_plan.options.environment.target.value_or(Target()).isNightlyHardware)
            found << "Hardware: " + m_environment.device + " is not declared to be the nightly's.";
        if (nightly.headSha.isEmpty() || m_local.headSha != nightly.headSha)
            found << "Commit: " + stated(m_local.headSha) + "; the nightly's is " + stated(nightly.headSha) + '.';
        if (m_local.aortaVersion != nightly.aortaVersion)
            found << "AORTA: " + stated(m_local.aortaVersion) + "; the nightly's is " + stated(nightly.aortaVersion) +
                         '.';
        if (!ranOnStack(m_local, nightly.stack))
            found << "Stack: " + stated(m_local.stack.label()) + "; the nightly's is " + stated(nightly.stack.label()) +
                         '.';
        found << rankDifference();
        if (!m_environment.environment.isEmpty())
            found << "Environment: " + m_environment.environment + '.';
        return found;
    }

    bool isLikeForLike() const { return m_plan.isOriginal() && departuresFromNightly().isEmpty(); }

    QString originalStep() const {
        if (!m_plan.isOriginal())
            return "Run the original command on a target with the nightly's hardware and stack.";
        if (isLikeForLike())
            return "Repeat it with more trials.";
        const Build nightly = m_plan.target.value_or(Build());
        return "Pin a target with the nightly's hardware and " +
               (nightly.stack.label().isEmpty() ? "stack" : nightly.stack.label()) +
               ", and run again: " + pinCommands(nightly).join(" && ");
    }

    Ruling ruleOnNightlysBound(Bound bound) const {
        bound.observed = m_result.value(bound.metric);
        const QString figures = "On the nightly's hardware, commit and stack, " + bound.metric + " is " +
                                observedText(bound) + " (expected " + expectedText(bound) + ").";
        if (!bound.observed)
            return {Outcome::Inconclusive, figures, "Read the log."};
        if (!bound.holds())
            return {Outcome::Reproduced, figures, "File the summary with this run's log."};
        return {Outcome::NotReproduced, figures + " That does not show that the failure is gone.", originalStep()};
    }

    Ruling ruleOnFault() const {
        const Fault here = symptomOf(m_local, m_plan.cell).fault;
        const QString seen = "The run failed here with " + faultText(here);
        const Symptom& symptom = m_plan.symptom;
        const bool trialFailed = symptom.kind == Symptom::Kind::FailedTrial;
        if (trialFailed && here == symptom.fault && here != Fault::Unknown)
            return {Outcome::Reproduced, seen + ", the same kind of fault.", "File the summary with this run's log."};
        if (trialFailed && symptom.fault == Fault::Unknown && isLikeForLike())
            return {Outcome::Reproduced,
                    "The trial fails on the nightly's hardware, commit and stack, as the nightly's did; its report "
                    "does not say how.",
                    "File the summary with this run's log."};
        return {Outcome::Inconclusive,
                seen + (trialFailed && symptom.fault == Fault::Unknown
                            ? ", but the nightly's report does not say how its trial failed."
                            : ", which is another fault than the nightly's."),
                "Look into this fault by itself; the log has the details."};
    }

    Ruling ruleOnCleanTrials() const {
        const QString clean = "Clean in " + counted(m_result.trials ? m_result.trials->total : 1, "trial") + " on " +
                              m_environment.device;
        const QString vendor = m_plan.target ? vendorOf(*m_plan.target) : QString();
        if (vendor != m_environment.vendor || vendor == "cpu" || vendor.isEmpty())
            return {Outcome::Inconclusive, clean + ", which is not the kind of GPU that failed.", originalStep()};
        if (m_details.scale != "full" || !rankDifference().isEmpty())
            return {Outcome::Inconclusive, clean + ", but not at the recipe's size.",
                    "Run again at full scale, on as many ranks as the nightly."};
        return {Outcome::NotReproduced,
                clean + ". That does not show that the failure is gone: it may be rare, or lie in PyTorch.",
                originalStep()};
    }

    Ruling ruleOnBits() const {
        const QString& metric = m_plan.symptom.metric;
        const auto value = m_result.value(metric);
        const std::vector<double> earlier = earlierValues();
        if (!value)
            return {Outcome::Inconclusive, "The run does not report " + metric + '.', originalStep()};
        const QString here = metric + " is " + exactText(*value) + " here";
        if (!earlier.empty() && *value != earlier.front()) {
            return {Outcome::Reproduced,
                    here + ", and was " + exactText(earlier.front()) +
                        " in this device's baseline run: the bits changed "
                        "on this machine too.",
                    "Compare the library versions of the two local runs."};
        }
        return {Outcome::Inconclusive,
                here + (earlier.empty() ? " (this device's first run)" : ", as in this device's baseline run") +
                    ". Bits differ between devices and programs, so one stack alone cannot confirm or rule out the "
                    "nightly's change.",
                bothStacksStep()};
    }

    Ruling ruleOnSpeed() const {
        // A workstation is noisier than a nightly's host, so only a plain slowdown against several runs counts.
        constexpr std::size_t fewestRuns = 5;
        constexpr double sigmas = 5;
        constexpr double smallestChange = 0.10;
        const QString& metric = m_plan.symptom.metric;
        const auto value = m_result.value(metric);
        if (!value)
            return {Outcome::Inconclusive, "The run does not report " + metric + '.', originalStep()};
        const QString here = metric + " is " + valueText(metric, value) + " here";
        const std::vector<double> earlier = earlierValues();
        if (earlier.size() < fewestRuns) {
            return {Outcome::Inconclusive,
                    here + QString(". It cannot be compared with the nightly's, and this device has %1 of the %2 "
                                   "earlier runs that a local baseline needs.")
                               .arg(earlier.size())
                               .arg(fewestRuns),
                    bothStacksStep()};
        }
        const double usual = median(earlier);
        const double worseBy = m_plan.symptom.better == Direction::Higher ? usual - *value : *value - usual;
        const QString against = here + ", against " + valueText(metric, usual) + " in " +
                                counted(std::ssize(earlier), "earlier run") + " on this device";
        if (worseBy > std::max(sigmas * robustSigma(earlier), smallestChange * usual))
            return {Outcome::Reproduced, against + ": worse beyond their noise.",
                    "Repeat it on an idle machine, then compare the library versions of the local runs."};
        return {Outcome::Inconclusive, against + ". One stack alone cannot rule out the nightly's slowdown.",
                bothStacksStep()};
    }

    const History& m_history;
    const RunPlan& m_plan;
    const Build& m_local;
    const Result& m_result;
    LocalEnvironment m_environment;
    LocalResult m_details;
};

} // namespace

Reproduction reproductionOf(const RunPlan& plan) {
    Reproduction run;
    run.cell = plan.cell;
    if (plan.target) {
        run.targetLane = plan.target->lane;
        run.targetTime = plan.target->generatedAt;
    }
    return run;
}

bool ranOnStack(const Build& run, const Stack& stack) {
    if (run.local && run.local->backend == originalBackend)
        return !stack.rocm.isEmpty() && !stack.torch.isEmpty() && run.stack.rocm == stack.rocm &&
               run.stack.torch == stack.torch;
    // The nightly's HIP version may end in a build's hash, which the runtime does not give.
    return versionHasPrefix(stack.hip, run.stack.hip);
}

Reproduction judgeRun(const History& history, const RunPlan& plan, const Build& local) {
    const RunJudge judge(history, plan, local);
    const Ruling ruling = judge.rule();
    Reproduction run = reproductionOf(plan);
    run.outcome = ruling.outcome;
    run.explanation =
        (ruling.explanation + ' ' + failureRateText(local.find(plan.cell)->trials, plan.options.untilFailure))
            .trimmed();
    run.nextStep = ruling.nextStep;
    run.differences = judge.differences();
    return run;
}

} // namespace nightjar
