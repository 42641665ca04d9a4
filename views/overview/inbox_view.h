#pragma once

#include "models/report/inbox.h"

#include <QTreeWidget>

namespace nightjar {

/// A row for each finding, in sections that fold.
class InboxView : public QTreeWidget {
    Q_OBJECT

public:
    explicit InboxView(QWidget* parent = nullptr);

    /// `isNew` is asked whenever a row is painted. What was folded or selected stays so.
    void showFindings(AnalysisPtr analysis, const std::vector<const Finding*>& findings,
                      const std::function<bool(const Finding&)>& isNew);
    /// Makes it the current row, unless it is that already. Null selects none.
    void showCurrent(const Finding* finding);
    const Finding* currentFinding() const;
    QStringList selectedIds() const;
    /// The finding in the next row that is not selected, or null.
    const Finding* findingBelowSelection() const;

signals:
    /// By the user.
    void chosen();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitColumns();

    AnalysisPtr m_analysis;
    QHash<QString, QTreeWidgetItem*> m_rows; ///< by the finding's id
    QHash<QString, bool> m_isOpen;           ///< by the section's title
    bool m_isShowing = false;
};

} // namespace nightjar
