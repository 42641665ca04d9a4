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
    struct VersionBox {
        QString key;
        QWidget* label;
        QComboBox* box;
    };

    void showFilter();
    void listOtherProperties(const BuildList& builds, const Filter& filter);
    void showBuildFilters(const Filter& filter);
    void commit();

    Workspace& m_workspace;
    std::vector<Lane> m_lanes;
    Filter m_shown;
    bool m_historyChanged = true;
    bool m_filtersBuilds = true;
    bool m_showing = false;
    QWidget* m_buildFilters;
    QComboBox* m_lane;
    std::vector<VersionBox> m_leading;
    QComboBox* m_other; ///< one value of any of the remaining properties
    QDateEdit* m_from;
    QDateEdit* m_to;
    QLineEdit* m_text;
    QPushButton* m_clear;
};

} // namespace nightjar
