#pragma once

#include "models/analysis/filter.h"
#include "models/workspace/selection.h"

#include <QFutureWatcher>
#include <QObject>

namespace nightjar {

/// The state that all pages share: the open database's history, the filter and the selection. GUI thread only.
class Workspace : public QObject {
    Q_OBJECT

public:
    explicit Workspace(QObject* parent = nullptr);
    ~Workspace() override;

    /// These load in the background. The newest request wins.
    void open(const QString& databasePath);
    void reload();
    bool isLoading() const { return m_loading; }

    const QString& databasePath() const { return m_databasePath; }
    const History& history() const { return *m_history; }
    /// Hold this for as long as you hold pointers into the history.
    const HistoryPtr& snapshot() const { return m_history; }

    const Filter& filter() const { return m_filter; }
    void setFilter(const Filter& filter);
    const BuildList& builds() const { return m_builds; }
    const QStringList& cells() const { return m_cells; }
    /// The entry's name where that is enough, whatever the filter hides.
    QString shortName(const QString& cell) const;
    /// Stays the same whatever the filter hides, so that a cell keeps its colour.
    int cellNumber(const QString& cell) const { return static_cast<int>(m_cellsOfTrack.indexOf(cell)); }

    const Selection& selection() const { return m_selection; }
    void select(const Selection& selection);
    /// Widens or moves the filter, if it must, so that the selection is in view.
    void revealSelection();
    const Build* selectedBuild() const { return m_history->buildWithId(m_selection.buildId); }
    const ParityReport* selectedParityReport() const;

signals:
    void historyChanged();
    /// The filtered builds or cells changed, with the history or the filter.
    void viewChanged();
    void selectionChanged();
    void loadFailed(const QString& message);

private:
    struct Loaded {
        HistoryPtr history;
        QString error;
    };

    void adopt(HistoryPtr history);
    void applyFilter();

    QString m_databasePath;
    HistoryPtr m_history = std::make_shared<History>();
    Filter m_filter;
    BuildList m_builds;
    QStringList m_cells;
    QStringList m_cellsOfTrack;
    Selection m_selection;
    bool m_loading = false;
    QFutureWatcher<Loaded> m_loader;
};

} // namespace nightjar
