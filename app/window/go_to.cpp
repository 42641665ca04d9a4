#include "app/window/go_to.h"

#include "app/window/navigator.h"
#include "models/core/wording.h"
#include "models/workspace/destinations.h"
#include "models/workspace/workspace.h"
#include "views/inspector/selection_actions.h"

#include <QMenu>
#include <QPointer>

namespace nightjar {

namespace {

struct Way {
    const char* kind;
    const char* page;
};

Way wayTo(Destination::Kind kind) {
    switch (kind) {
    case Destination::Kind::Finding: return {"Finding", "Overview"};
    case Destination::Kind::Cell: return {"Cell", "Trends"};
    case Destination::Kind::Artifact: return {"Artifact", "Numerics"};
    case Destination::Kind::Metric: return {"Metric", "Trends"};
    case Destination::Kind::Build: break;
    }
    return {"Build", "Verdicts"};
}

} // namespace

std::vector<QuickOpen::Entry> commandEntries(const QList<QAction*>& menu, const QString& path) {
    std::vector<QuickOpen::Entry> entries;
    for (const QPointer<QAction> action : menu) {
        if (action->isSeparator() || !action->isEnabled())
            continue;
        const QString name = action->iconText();
        if (const QMenu* submenu = action->menu()) {
            std::ranges::move(commandEntries(submenu->actions(), path.isEmpty() ? name : path + " > " + name),
                              std::back_inserter(entries));
            continue;
        }
        const QString keys = action->shortcut().toString(QKeySequence::NativeText);
        entries.push_back({"Command", name, dotted({path, keys}), [action] {
                               if (action)
                                   action->trigger();
                           }});
    }
    return entries;
}

std::vector<QuickOpen::Entry> historyEntries(Workspace& workspace, Navigator& navigator, SelectionActions& actions) {
    std::vector<QuickOpen::Entry> entries;
    for (const Destination& destination : destinationsOf(workspace.analysis(), workspace.filter().lane)) {
        const auto open = [&, kind = destination.kind, name = destination.name, selection = destination.selection] {
            navigator.beginJump();
            navigator.showPage(wayTo(kind).page);
            workspace.select(selection);
            if (kind == Destination::Kind::Cell)
                actions.showInTrends->trigger();
            else if (kind == Destination::Kind::Metric)
                emit actions.plotRequested({}, name);
            else
                workspace.revealSelection();
        };
        entries.push_back({wayTo(destination.kind).kind, destination.name, destination.detail, open});
    }
    return entries;
}

} // namespace nightjar
