#include "models/report/profile_report.h"

#include "models/analysis/profiles/stored_profiles.h"
#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/experiments/profiling/capture.h"
#include "models/readers/json/json.h"
#include "models/readers/traces/kernel_names.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace nightjar {
namespace {

constexpr std::array timedParts{StepPart::Compute, StepPart::Copy, StepPart::Communication, StepPart::Idle,
                                StepPart::Outside};

QString cutToFit(const QString& text, qsizetype longest = 70) {
    return singleLine(text.size() > longest ? text.left(longest - 1) + u'…' : text);
}

QString launchCountText(double calls) {
    return std::abs(calls - std::round(calls)) < 1e-6 ? exactText(std::round(calls)) : roundedText(calls, 3);
}

QString wholeNoun(const Trace& trace) {
    return trace.hasOnlyTotals() ? "kernels' total" : trace.markedSteps == 0 ? "whole trace" : "step";
}

QString kernelsPhrase(const QStringList& kernels) {
    return kernels.size() == 1 ? cutToFit(shortKernelName(kernels.first())) : counted(kernels.size(), "kernel");
}

QString replacementText(const ProfileCause& cause) {
    static const QRegularExpression unaligned(R"(align[12](?!\d))");
    const auto isUnaligned = [](const QStringList& kernels) { return unaligned.match(kernels.value(0)).hasMatch(); };
    if (!cause.parts.empty()) {
        const Contribution& first = cause.parts.front();
        const bool came = first.changeMs > 0;
        return "other operators now do the work, " + QString(came ? "above all " : "and no longer ") +
               cutToFit(first.name) + " (" + millisecondsChangeText(first.changeMs) + ')';
    }
    const QStringList& now = cause.kernels.after;
    const QString old = kernelsPhrase(cause.kernels.before);
    const QString others = isUnaligned(now) && !isUnaligned(cause.kernels.before)
                               ? (now.size() == 1 ? "an unaligned one" : "unaligned ones")
                           : now.size() > 1            ? QString::number(now.size()) + " others"
                           : kernelsPhrase(now) == old ? QString("another variant of it")
                                                       : kernelsPhrase(now);
    return old + (cause.kernels.before.size() == 1 ? " was" : " were") + " replaced by " + others;
}

QString launchesText(const ProfileCause& cause, bool isOfCpu) {
    const QString noun = isOfCpu ? "calls" : cause.kind == CauseKind::Copy ? "copies" : "launches";
    return noun + " went from " + launchCountText(cause.calls.before) + " to " + launchCountText(cause.calls.after);
}

QString hostText(const ProfileCause& cause) {
    const bool grew = cause.changeMs > 0;
    const QString op = cutToFit(cause.op);
    QStringList clauses;
    if (cause.calls.before != cause.calls.after)
        clauses << "the host's waits for the GPU in " + op + " went from " + launchCountText(cause.calls.before) +
                       " to " + launchCountText(cause.calls.after);
    const QString host =
        (clauses.isEmpty() ? "the host spends " : "it spends ") + QString(grew ? "longer" : "less time");
    if (cause.followsOp)
        clauses << host + " in its own code after " + (clauses.isEmpty() ? op : "that");
    else if (!op.isEmpty() && clauses.isEmpty())
        clauses << host + " in " + op +
                       (cause.runtimeCall.isEmpty() ? QString() : " (" + cutToFit(cause.runtimeCall) + ')');
    else if (op.isEmpty() && !cause.within.isEmpty())
        clauses << host + " within " + cutToFit(cause.within);
    else if (op.isEmpty())
        clauses << "no one activity of the host that was recorded explains it";
    return clauses.join(", and ");
}

QString paceText(const ProfileCause& cause, bool isOfCpu) {
    const bool grew = cause.changeMs > 0;
    if (cause.isOverlap)
        return grew ? "less of it is hidden behind other work" : "more of it is hidden behind other work";
    const bool isOne = cause.kernels.after.size() == 1;
    const QString what =
        isOfCpu ? "it" : kernelsPhrase(cause.kernels.after.isEmpty() ? cause.kernels.before : cause.kernels.after);
    if (cause.kernels.after.isEmpty() || cause.kernels.before.isEmpty())
        return launchesText(cause, isOfCpu) + (isOfCpu ? QString() : " (" + what + ')');
    const bool callsDiffer = std::abs(cause.calls.after - cause.calls.before) > 1e-6;
    if (cause.kind == CauseKind::Calls || (cause.kind == CauseKind::Copy && callsDiffer))
        return launchesText(cause, isOfCpu);
    return what + (isOne || isOfCpu ? " takes " : " take ") + (grew ? "longer" : "less time") +
           (callsDiffer ? ", and " + launchesText(cause, isOfCpu) : QString());
}

QString placeAndDetail(const ProfileCause& cause, bool isOfCpu) {
    const QString place = cause.kind != CauseKind::Idle ? "in " + causeTitle(cause)
                          : isOfCpu                     ? "outside operators"
                                                        : "idle GPU";
    return place + (cause.kind == CauseKind::Idle ? ": " : ", where ") + causeText(cause, isOfCpu) + '.';
}

QString firstCauseSentence(const ProfileDiff& diff) {
    const ProfileCause& cause = diff.causes.front();
    const bool explains = (diff.judgement == Judgement::Worse || diff.judgement == Judgement::Better) &&
                          cause.changeMs / diff.changeMs() > 0;
    return (explains && !diff.possibleWait
                ? millisecondsText(std::abs(cause.changeMs)) + " of it is "
                : (diff.possibleWait ? "The largest other difference, " : "The largest difference, ") +
                      millisecondsChangeText(cause.changeMs) + ", is ") +
           placeAndDetail(cause, diff.after.trace->isOfCpu);
}

/// The largest cause that goes against the first, if the headline would mislead without it.
const ProfileCause* opposingCause(const ProfileDiff& diff) {
    const auto opposing = std::ranges::find_if(diff.causes, [&](const ProfileCause& cause) {
        const double first = diff.causes.front().changeMs;
        return cause.changeMs * first < 0 &&
               std::abs(cause.changeMs) > std::min(std::abs(first) / 4, diff.before.stepMs() / 20);
    });
    return opposing != diff.causes.end() ? &*opposing : nullptr;
}

QString possibleWaitSentence(const Contribution& wait) {
    return "Communication takes " + millisecondsText(std::abs(wait.changeMs)) +
           (wait.changeMs > 0 ? " longer, but that may be waiting for " : " less, but before it may have waited for ") +
           wait.name + ", of which there is no trace.";
}

double restOfCauses(const ProfileDiff& diff, const ProfileCause* named) {
    double ms = 0;
    for (const ProfileCause& cause : diff.causes | std::views::drop(1))
        ms += &cause != named ? cause.changeMs : 0;
    return ms;
}

QString stragglerSentence(const Straggler& straggler, bool hasAllRanks) {
    return (hasAllRanks ? "The straggler is " : "Of the ranks that have a trace, the straggler is ") +
           cutToFit(straggler.name) + ": the others wait " + millisecondsText(straggler.othersWaitMs) +
           " longer in communication.";
}

QString verdictSentence(const ProfileDiff& diff) {
    const QString whole = "The " + wholeNoun(*diff.after.trace);
    const QString times = millisecondsText(diff.before.stepMs()) + " to " + millisecondsText(diff.after.stepMs());
    if (!diff.isComparable)
        return "Only one of the traces marks its steps, so their times cannot be compared.";
    if (diff.judgement == Judgement::Worse || diff.judgement == Judgement::Better)
        return whole + " is " + millisecondsText(std::abs(diff.changeMs())) +
               (diff.changeMs() > 0 ? " slower." : " faster.");
    if (diff.judgement == Judgement::Same)
        return whole + " takes the same time: " + millisecondsText(diff.before.stepMs()) + " before, and " +
               millisecondsText(diff.after.stepMs()) + " after.";
    return whole + " went from " + times + (diff.noiseMs ? ", which may be noise." : ", and the noise is unknown.");
}

Json textsJson(const QStringList& texts) {
    Json list = Json::array();
    for (const QString& text : texts)
        list.push_back(text);
    return list;
}

Json contributionJson(const Contribution& part) {
    return {{"name", part.name}, {"change_ms", part.changeMs}};
}

Json causeJson(const ProfileCause& cause, bool isOfCpu) {
    const auto pair = [](const BeforeAfter<QString>& texts) {
        return texts.before.isEmpty() ? Json() : textsJson({texts.before, texts.after});
    };
    Json parts = Json::array();
    for (const Contribution& part : cause.parts | std::views::take(8))
        parts.push_back(contributionJson(part));
    return {{"kind", nameOf(cause.kind)},
            {"operator", cause.op.toStdString()},
            {"kernels_before", textsJson(cause.kernels.before)},
            {"kernels_after", textsJson(cause.kernels.after)},
            {"change_ms", cause.changeMs},
            {"within", cause.within},
            {"calls", Json::array({cause.calls.before, cause.calls.after})},
            {"shapes", pair(cause.shapes)},
            {"types", pair(cause.type)},
            {"parts", parts},
            {"text", causeText(cause, isOfCpu)}};
}

Json sidesJson(const std::vector<const ProfileSide*>& sides) {
    Json json;
    for (const ProfileSide* side : sides) {
        const Trace& trace = *side->trace;
        json["steps"].push_back(trace.markedSteps);
        json["step_ms"].push_back(trace.hasOnlyTotals() ? Json() : Json(side->stepMs()));
        json["gpu_ms"].push_back(trace.isOfCpu ? Json() : Json(side->busyMs()));
        json["idle_ms"].push_back(trace.isOfCpu || trace.hasOnlyTotals() ? Json() : Json(side->msIn(StepPart::Idle)));
        json["steps_used"].push_back(trace.markedSteps > 0 ? trace.stepMs.size() : 0);
        for (const StepPart part : timedParts)
            json["parts_ms"][nameOf(part).toStdString()].push_back(side->msIn(part));
        json["format"].push_back(nameOf(trace.format));
        json["device"].push_back(trace.device);
        json["source"].push_back(trace.source);
        json["ranks"].push_back(side->rankCount);
        json["rank"].push_back(trace.rank >= 0 ? Json(trace.rank) : Json());
    }
    const std::optional<Straggler>& straggler = sides.back()->straggler;
    json["straggler"] = !straggler ? Json() : straggler->rank >= 0 ? Json(straggler->rank) : Json(straggler->name);
    return json;
}

QString figureLine(const QString& name, const QStringList& figures) {
    QString line = name.leftJustified(22);
    for (const QString& figure : figures)
        line += figure.rightJustified(13);
    return line;
}

} // namespace

QString millisecondsText(double ms) {
    return (std::abs(ms) < 1e-4 ? "0" : roundedText(ms, 3)) + " ms";
}

QString millisecondsChangeText(double ms) {
    return (std::abs(ms) < 1e-4 ? "" : ms < 0 ? "−" : "+") + millisecondsText(std::abs(ms));
}

QString stepPartText(StepPart part, bool isOfCpu) {
    switch (part) {
    case StepPart::Copy: return "copies";
    case StepPart::Idle: return isOfCpu ? "outside operators" : "idle GPU";
    case StepPart::Outside: return "work of other steps";
    default: return nameOf(part);
    }
}

QString causeTitle(const ProfileCause& cause) {
    return cause.kind == CauseKind::Idle ? "idle" : cutToFit(cause.subject);
}

QString causeText(const ProfileCause& cause, bool isOfCpu) {
    QStringList clauses{cause.kind == CauseKind::Idle       ? hostText(cause)
                        : cause.kind == CauseKind::Replaced ? replacementText(cause)
                                                            : paceText(cause, isOfCpu)};
    if (!cause.dimension.before.isEmpty())
        clauses << "a dimension went from " + cause.dimension.before + " to " + cause.dimension.after;
    else if (!cause.shapes.before.isEmpty())
        clauses << "the shapes went from " + cutToFit(cause.shapes.before) + " to " + cutToFit(cause.shapes.after);
    if (!cause.type.before.isEmpty())
        clauses << "the type went from " + cutToFit(cause.type.before).remove("c10::") + " to " +
                       cutToFit(cause.type.after).remove("c10::");
    return clauses.join("; ");
}

QString profileHeadline(const ProfileDiff& diff) {
    QStringList sentences{verdictSentence(diff)};
    if (diff.after.straggler && diff.judgement != Judgement::Same)
        sentences << stragglerSentence(*diff.after.straggler, diff.after.missingRanks.isEmpty());
    if (diff.possibleWait)
        sentences << possibleWaitSentence(*diff.possibleWait);
    if (!diff.causes.empty())
        sentences << firstCauseSentence(diff);
    else if (!diff.possibleWait && (diff.judgement == Judgement::Worse || diff.judgement == Judgement::Better))
        sentences << "No one operator or kernel changed by more than the noise.";
    const ProfileCause* opposing = opposingCause(diff);
    if (opposing != nullptr)
        sentences << "Against that, " + millisecondsChangeText(opposing->changeMs) + " is " +
                         placeAndDetail(*opposing, diff.after.trace->isOfCpu);
    if (const double rest = restOfCauses(diff, opposing);
        diff.judgement != Judgement::Unclear && !diff.scope && diff.causes.size() > 1 && rest / diff.changeMs() > 0.3)
        sentences << "The other causes add " + millisecondsChangeText(rest) + '.';
    if (diff.scope)
        sentences << "In all, " + millisecondsChangeText(diff.scope->changeMs) + " lies within " +
                         cutToFit(diff.scope->name) + '.';
    return sentences.join(' ');
}

QString profileHeadline(const ProfileSide& side) {
    const Trace& trace = *side.trace;
    QString text = "The " + wholeNoun(trace) + " takes " + millisecondsText(side.stepMs());
    if (!trace.hasOnlyTotals())
        text += (trace.isOfCpu ? ", of which operators run for " : ", of which the GPU works ") +
                millisecondsText(side.busyMs());
    return text + '.' +
           (side.straggler ? ' ' + stragglerSentence(*side.straggler, side.missingRanks.isEmpty()) : QString());
}

QStringList profileNotes(const ProfileDiff& diff) {
    QStringList notes = diff.notes;
    const Trace& trace = *diff.after.trace;
    if (diff.noiseMs)
        notes.prepend(QString("From %1 and %2 steps. Noise could explain a change of %3.")
                          .arg(diff.before.trace->stepMs.size())
                          .arg(trace.stepMs.size())
                          .arg(millisecondsText(*diff.noiseMs)));
    else if (diff.isComparable)
        notes.prepend(QString(trace.markedSteps == 0 ? "Without marked steps" : "With one step") +
                      ", the noise is unknown, so only large differences are named.");
    for (const QString& note : diff.before.notes)
        notes << (diff.after.notes.contains(note) ? note : "Before: " + note);
    for (const QString& note : diff.after.notes) {
        if (!diff.before.notes.contains(note))
            notes << "After: " + note;
    }
    return notes;
}

QStringList profileLines(const ProfileDiff& diff) {
    if (!diff.isComparable)
        return QStringList{profileHeadline(diff),
                           {},
                           "Before: " + profileHeadline(diff.before),
                           "After: " + profileHeadline(diff.after)} +
               profileNotes(diff);
    constexpr std::size_t mostCauses = 10;
    const bool isOfCpu = diff.after.trace->isOfCpu;
    const auto row = [](const QString& name, double before, double after) {
        return figureLine(name,
                          {millisecondsText(before), millisecondsText(after), millisecondsChangeText(after - before)});
    };
    QStringList lines{profileHeadline(diff),
                      {},
                      figureLine({}, {"before", "after", "change"}),
                      row(wholeNoun(*diff.after.trace), diff.before.stepMs(), diff.after.stepMs())};
    for (const StepPart part : timedParts) {
        if (diff.before.msIn(part) + diff.after.msIn(part) > 0)
            lines << row("  " + stepPartText(part, isOfCpu), diff.before.msIn(part), diff.after.msIn(part));
    }
    if (!diff.causes.empty())
        lines << QString();
    for (const ProfileCause& cause : diff.causes | std::views::take(mostCauses)) {
        lines << millisecondsChangeText(cause.changeMs).rightJustified(11) + "  " +
                     nameOf(cause.kind).leftJustified(14) +
                     (cause.kind == CauseKind::Idle ? QString() : causeTitle(cause) + ": ") +
                     causeText(cause, isOfCpu) +
                     (cause.within.isEmpty() || cause.subject.isEmpty() ? QString()
                                                                        : " (within " + cutToFit(cause.within) + ')');
        for (const auto& [mark, kernels] : {std::pair{"- ", &cause.kernels.before}, {"+ ", &cause.kernels.after}}) {
            for (const QString& kernel : kernels->mid(0, cause.kind == CauseKind::Replaced ? 3 : 0))
                lines << QString(27, ' ') + mark + cutToFit(shortKernelName(kernel), 90);
        }
    }
    if (diff.causes.size() > mostCauses)
        lines << "--json has all " + counted(std::ssize(diff.causes), "cause") + '.';
    return lines << QString() << profileNotes(diff);
}

QStringList profileLines(const ProfileSide& side) {
    constexpr std::size_t mostKernels = 15;
    QStringList lines{profileHeadline(side), {}, "      total    calls  over the whole trace"};
    for (const KernelTotal& kernel : side.trace->kernels | std::views::take(mostKernels))
        lines << millisecondsText(kernel.totalMs).rightJustified(11) + QString::number(kernel.calls).rightJustified(9) +
                     "  " + cutToFit(shortKernelName(kernel.name), 90);
    return side.notes.isEmpty() ? lines : lines << QString() << side.notes;
}

Json profileJson(const ProfileDiff& diff) {
    Json json = sidesJson({&diff.before, &diff.after});
    json["judgement"] = nameOf(diff.judgement);
    json["noise_ms"] = diff.noiseMs;
    json["summary"] = profileHeadline(diff);
    json["causes"] = Json::array();
    for (const ProfileCause& cause : diff.causes)
        json["causes"].push_back(causeJson(cause, diff.after.trace->isOfCpu));
    json["scope"] = diff.scope ? contributionJson(*diff.scope) : Json();
    json["notes"] = textsJson(profileNotes(diff));
    return json;
}

Json profileJson(const ProfileSide& side) {
    Json json = sidesJson({&side});
    json["judgement"] = nullptr;
    json["summary"] = profileHeadline(side);
    json["causes"] = Json::array();
    json["kernels"] = Json::array();
    for (const KernelTotal& kernel : side.trace->kernels)
        json["kernels"].push_back({{"name", kernel.name}, {"calls", kernel.calls}, {"total_ms", kernel.totalMs}});
    json["notes"] = textsJson(side.notes);
    return json;
}

void addProfileCauses(doc::Document& out, const History& history, const Finding& finding, ProfileRoom room) {
    if (!hasProfiles(history, finding, profileScopeOf(history, finding)))
        return;
    out.heading("Profile");
    try {
        const std::vector<Profile> profiles = profilesOfFinding(history, finding, profileScopeOf(history, finding));
        if (profiles.empty())
            throw InputError("its traces have been removed");
        const ProfileDiff diff = compareProfiles(profiles.front(), profiles.back());
        out.paragraph(profileHeadline(diff));
        doc::Table table{{{"Where"}, {"Change", doc::Table::Align::Right}}};
        if (room == ProfileRoom::Wide)
            table.columns.insert(table.columns.end(), {{"What"}, {"Longest kernel before"}, {"Longest kernel after"}});
        const auto longest = [](const QStringList& kernels) {
            return kernels.isEmpty() ? doc::Text() : doc::code(cutToFit(shortKernelName(kernels.first()), 100));
        };
        for (const ProfileCause& cause : diff.causes | std::views::take(5)) {
            table.rows.push_back({doc::code(causeTitle(cause)), millisecondsChangeText(cause.changeMs),
                                  causeText(cause, diff.after.trace->isOfCpu), longest(cause.kernels.before),
                                  longest(cause.kernels.after)});
            table.rows.back().resize(table.columns.size());
        }
        if (room == ProfileRoom::Wide || table.rows.size() > 1)
            out.table(std::move(table));
        out.paragraph("Traces of " + diff.before.label + " and of " + diff.after.label + ". " +
                      profileNotes(diff).join(' '));
    } catch (const Error& error) {
        out.paragraph("No profile can be shown: " + error.message() + '.');
    }
}

} // namespace nightjar
