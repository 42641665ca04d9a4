#pragma once

#include "models/report/tables/artifact_tables.h"
#include "models/workspace/workspace.h"

#include <QTabWidget>

namespace nightjar {

class DocumentView;
class HistoryTable;
class MismatchMapView;
class TableView;
class UlpHistogramView;

/// One kernel check or tensor diff: its cases with their diagnoses, its matrix, and its history.
class CheckView : public QTabWidget {
    Q_OBJECT

public:
    explicit CheckView(Workspace& workspace, QWidget* parent = nullptr);

    /// Shows the workspace's selected artifact, which must be a check.
    void refresh();

private:
    CaseList listedCases() const;
    void showCase();

    Workspace& m_workspace;
    qint64 m_shownId = 0;
    TableView* m_cases;
    DocumentView* m_details;
    QWidget* m_pictures;
    MismatchMapView* m_map;
    UlpHistogramView* m_histogram;
    TableView* m_matrix;
    HistoryTable* m_history;
};

} // namespace nightjar
