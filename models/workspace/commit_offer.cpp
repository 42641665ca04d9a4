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

} // namespace

bool CommitOffer::needsCommand() const {
    const ProjectCommand& command = request.command;
    return command.words.isEmpty() || command.lacksSecrets() || command.repository.isEmpty() ||
           !QDir(command.repository).exists();
}

QString CommitOffer::note() const {
    // What the benchmark's searches take, on average.
    constexpr int runsToCompare = 10;
    constexpr int runsToBisect = 35;
    if (!obstacle.isEmpty())
        return capitalised(obstacle) + '.';
    const ProjectCommand& command = request.command;
    const auto taking = [&](int runs) {
        return command.seconds > 0 ? " (" + roughTimeText(runs * command.seconds) +
                                         (command.setup.isEmpty() ? ")" : ", and the builds)")
                                   : QString();
    };
    return "Reproduce runs " + Candidate{request.good}.shortId() + " and " + Candidate{request.bad}.shortId() +
           " in turn on " + command.place() + ", to show whether the code did it" + taking(runsToCompare) +
           ". Bisect finds the commit" + taking(runsToBisect) + '.' +
           (needsCommand() ? " They first ask for the project's command." : "");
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
