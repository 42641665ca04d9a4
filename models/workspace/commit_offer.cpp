#include "models/workspace/commit_offer.h"

#include "models/core/wording.h"
#include "models/experiments/aorta.h"

#include <QDir>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

QString roughTimeText(double seconds) {
    constexpr double minute = 60;
    if (seconds < minute)
        return "under a minute";
    return "about " + (seconds < 100 * minute ? counted(std::lround(seconds / minute), "minute")
                                              : counted(std::lround(seconds / (minute * minute)), "hour"));
}

QString costText(const CommitOffer& offer, int runs) {
    const ProjectCommand& command = offer.request.command;
    if (command.seconds <= 0)
        return ".";
    return ", in " + roughTimeText(runs * command.seconds) + (command.setup.isEmpty() ? "." : " plus the builds.");
}

} // namespace

bool CommitOffer::needsCommand() const {
    const ProjectCommand& command = request.command;
    return command.words.isEmpty() || command.lacksSecrets() || command.repository.isEmpty() ||
           !QDir(command.repository).exists();
}

QString CommitOffer::reproductionNote() const {
    constexpr int usualRuns = 10;
    if (!obstacle.isEmpty())
        return capitalised(obstacle) + '.';
    return "Runs " + Candidate{request.good}.shortId() + " and " + Candidate{request.bad}.shortId() + " in turn on " +
           request.command.place() + ", and shows whether the code did it" + costText(*this, usualRuns) +
           (isWidened ? " That is wider than the finding's range, since noise may have misdated the change." : "") +
           (needsCommand() ? " It first asks for the command." : "");
}

QString CommitOffer::bisectionNote() const {
    constexpr int usualRuns = 35;
    return "Finds the commit" + costText(*this, usualRuns);
}

CommitOffer commitOfferFor(const Workspace& workspace, const Finding& finding, const QStringList& nativeCells) {
    CommitOffer offer;
    const QString& database = workspace.databasePath();
    offer.request.command = loadCommand(commandKey(database, finding.lane.name)).value_or(ProjectCommand());
    offer.isTheReproduction = commandToReproduce(database, workspace.history(), finding).has_value();
    try {
        const auto [good, bad] = commitRangeOf(workspace.history(), finding);
        offer.request.good = good.id;
        offer.request.bad = bad.id;
        const Build& build = *finding.episode.firstSeen;
        const Build* before = finding.episode.lastGood;
        const Build& last = finding.gradualUntil() != nullptr ? *finding.gradualUntil() : build;
        offer.isWidened = (before != nullptr && before->commit.id != good.id) || last.commit.id != bad.id;
        const bool hasNoOtherWay =
            !isAortaBuild(build) && !build.local &&
            std::ranges::none_of(finding.cells(), [&](const QString& cell) { return nativeCells.contains(cell); });
        offer.isTheReproduction = offer.isTheReproduction || hasNoOtherWay;
    } catch (const InputError& error) {
        // The rest is advice for the command line.
        offer.obstacle = error.message().section("; name the ends", 0, 0);
    }
    return offer;
}

} // namespace nightjar
