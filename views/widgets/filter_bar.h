#pragma once

#include "models/workspace/workspace.h"

#include <QWidget>

class QComboBox;
class QDateEdit;
class QLineEdit;
class QPushButton;

namespace nightjar {

/// Edits the workspace's filter, and shows it when something else changes it.
class FilterBar : public QWidget {
    Q_OBJECT

public:
    explicit FilterBar(Workspace& workspace, QWidget* parent = nullptr);

    /// Greys out all but the text, for pages that show no builds.
    void setFiltersBuilds(bool filtersBuilds);
    void focusText();
    void clear();

private:
    void showFilter();
    void showBuildFilters(const Filter& filter);
    void commit();

    Workspace& m_workspace;
    std::vector<Track> m_tracks;
    Filter m_shown;
    bool m_historyChanged = true;
    bool m_showing = false;
    QWidget* m_buildFilters;
    QComboBox* m_lane;
    QComboBox* m_rocm;
    QComboBox* m_torch;
    QDateEdit* m_from;
    QDateEdit* m_to;
    QLineEdit* m_text;
    QPushButton* m_clear;
};

} // namespace nightjar
