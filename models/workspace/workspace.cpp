#include "models/workspace/workspace.h"

#include "models/analysis/catalog.h"
#include "models/domain/error.h"
#include "models/store/history_loader.h"

#include <QtConcurrentRun>

#include <algorithm>

namespace nightjar {

Workspace::Workspace(QObject* parent) : QObject(parent) {
    connect(&m_loader, &QFutureWatcherBase::finished, this, [this] {
        m_loading = false;
        const Loaded loaded = m_loader.result();
        if (loaded.history)
            adopt(loaded.history);
        else
            emit loadFailed(loaded.error);
    });
}

Workspace::~Workspace() {
    m_loader.waitForFinished();
}

void Workspace::open(const QString& databasePath) {
    m_databasePath = databasePath;
    m_selection = {};
    m_filter = {};
    reload();
    adopt(std::make_shared<History>());
}

void Workspace::reload() {
    m_loading = true;
    m_loader.setFuture(QtConcurrent::run([path = m_databasePath]() -> Loaded {
        try {
            return {loadHistory(path), {}};
        } catch (const Error& error) {
            return {nullptr, error.message()};
        }
    }));
}

void Workspace::adopt(HistoryPtr history) {
    // Kept until every listener has let go of its pointers.
    const HistoryPtr previous = std::exchange(m_history, std::move(history));
    if (const Build* selected = previous->buildWithId(m_selection.buildId)) {
        const Build* current = m_history->buildAt(selected->lane, selected->generatedAt);
        m_selection.buildId = current != nullptr ? current->id : 0;
    }
    const std::vector<Track> tracks = m_history->tracks();
    if (!tracks.empty() && std::ranges::find(tracks, m_filter.track) == tracks.end())
        m_filter.track = tracks.front();
    applyFilter();
    if (m_selection == Selection() && !m_builds.empty())
        m_selection = {m_builds.back()->id};
    emit historyChanged();
    emit viewChanged();
    emit selectionChanged();
}

void Workspace::setFilter(const Filter& filter) {
    if (filter == m_filter)
        return;
    m_filter = filter;
    applyFilter();
    emit viewChanged();
    // Otherwise the inspector would describe one lane beside the pages of another.
    if (const Build* selected = selectedBuild();
        selected != nullptr && selected->track() != filter.track && !m_builds.empty())
        select({m_builds.back()->id});
}

void Workspace::applyFilter() {
    m_builds = filterBuilds(*m_history, m_filter);
    m_cellsOfTrack = cellsOf(m_history->inTrack(m_filter.track));
    m_cells = cellsOf(m_builds);
    m_cells.removeIf([this](const QString& cell) { return !m_filter.admitsName(cell); });
}

QString Workspace::shortName(const QString& cell) const {
    return shortCellName(m_cellsOfTrack, cell);
}

void Workspace::select(const Selection& selection) {
    if (std::exchange(m_selection, selection) != selection)
        emit selectionChanged();
}

const ParityReport* Workspace::selectedParityReport() const {
    const auto& reports = m_history->parityReports;
    const auto found = std::ranges::find(reports, m_selection.parityReportId, &ParityReport::id);
    return found == reports.end() ? nullptr : &*found;
}

void Workspace::revealSelection() {
    const Build* build = selectedBuild();
    const bool cellShown = m_selection.cell.isEmpty() || m_filter.admitsName(m_selection.cell);
    if (build != nullptr && !(m_filter.admits(*build) && cellShown))
        setFilter({build->track(), {}, {}, {}, {}, {}});
}

} // namespace nightjar
