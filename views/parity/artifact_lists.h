#pragma once

#include "models/core/artifact.h"
#include "models/workspace/workspace.h"
#include "views/widgets/table_view.h"

class QComboBox;

namespace nightjar {

/// Fills the box, newest first and with ids as data, and chooses that one or else the first.
void listArtifacts(QComboBox& box, const ArtifactList& oldestFirst, qint64 chosenId);

/// The artifacts of the selected one's sort, newest first. Choosing a row selects it.
class HistoryTable : public TableView {
    Q_OBJECT

public:
    HistoryTable(const QString& name, Workspace& workspace, QWidget* parent = nullptr);

    void refresh();

private:
    Workspace& m_workspace;
    std::vector<qint64> m_ids;
};

} // namespace nightjar
