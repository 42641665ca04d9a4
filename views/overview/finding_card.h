#pragma once

#include "models/report/finding_text.h"
#include "models/workspace/run_queue.h"

#include <QFrame>

namespace nightjar {

/// A finding as a sentence with a small chart, and the three ways on from it.
class FindingCard : public QFrame {
    Q_OBJECT

public:
    FindingCard(const Analysis& analysis, const Finding& finding, const RunOffer& offer, QWidget* parent = nullptr);

    const QString& findingId() const { return m_findingId; }
    void setSelected(bool selected);
    void choose();

signals:
    void chosen();
    void pageRequested();
    void reproduceRequested();
    void summaryRequested();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    QString m_findingId;
    bool m_selected = false;
};

} // namespace nightjar
