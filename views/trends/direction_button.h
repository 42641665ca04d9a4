#pragma once

#include "models/workspace/workspace.h"

#include <QPushButton>

namespace nightjar {

/// Says which way a metric is better, and lets the user say otherwise.
class DirectionButton : public QPushButton {
    Q_OBJECT

public:
    explicit DirectionButton(Workspace& workspace, QWidget* parent = nullptr);
    void setMetric(const QString& metric);

private:
    Workspace& m_workspace;
    QString m_metric;
};

} // namespace nightjar
