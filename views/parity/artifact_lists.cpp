#include "views/parity/artifact_lists.h"

#include "models/analysis/artifacts/assessment.h"
#include "models/core/artifact_date.h"
#include "models/report/tables/artifact_tables.h"
#include "views/theme/mark_painter.h"

#include <QComboBox>

#include <algorithm>

namespace nightjar {

void listArtifacts(QComboBox& box, const ArtifactList& oldestFirst, qint64 chosenId) {
    box.clear();
    for (const Artifact* artifact : oldestFirst) {
        const QStringList words{dateText(*artifact), artifact->noun(), artifact->label()};
        box.insertItem(0, markIcon(markOf(assess(*artifact))), words.join(" · "), artifact->id);
    }
    box.setCurrentIndex(std::max(0, box.findData(chosenId)));
}

HistoryTable::HistoryTable(const QString& name, Workspace& workspace, QWidget* parent)
    : TableView(name, parent), m_workspace(workspace) {
    const auto open = [this] {
        if (currentRow() >= 0)
            m_workspace.select({.artifactId = m_ids.at(currentRow())});
    };
    connect(this, &QAbstractItemView::clicked, this, open);
    connect(this, &QAbstractItemView::activated, this, open);
}

void HistoryTable::refresh() {
    const Artifact& selected = *m_workspace.selectedArtifact();
    ArtifactList artifacts = m_workspace.history().allArtifacts();
    std::erase_if(artifacts, [&](const Artifact* artifact) { return artifact->noun() != selected.noun(); });
    std::ranges::reverse(artifacts);
    m_ids.clear();
    for (const Artifact* artifact : artifacts)
        m_ids.push_back(artifact->id);
    setTable(artifactHistoryTable(artifacts));
    setCurrentRow(static_cast<int>(std::ranges::find(m_ids, selected.id) - m_ids.begin()));
}

} // namespace nightjar
