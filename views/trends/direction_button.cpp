#include "views/trends/direction_button.h"

#include "models/domain/wording.h"

#include <QMenu>

namespace nightjar {
namespace {

QString directionLabel(Direction direction) {
    return direction == Direction::None ? "Not watched" : capitalised(directionText(direction));
}

} // namespace

DirectionButton::DirectionButton(Workspace& workspace, QWidget* parent) : QPushButton(parent), m_workspace(workspace) {
    using enum Direction;
    setObjectName("Direction");
    setAccessibleName("Which way this metric is better");
    setToolTip(
        "Findings and comparisons judge the metric this way. It comes from the metric's name, unless you set it.");
    setMenu(new QMenu(this));
    const auto add = [this](const QString& label, std::optional<Direction> direction) {
        menu()->addAction(label, this, [this, direction] { m_workspace.edit(DirectionEdit{m_metric, direction}); });
    };
    for (const Direction direction : {Lower, Higher, Unchanged, Zero, None})
        add(directionLabel(direction), direction);
    menu()->addSeparator();
    add("Go by the name", std::nullopt);
}

void DirectionButton::setMetric(const QString& metric) {
    m_metric = metric;
    setText(directionLabel(m_workspace.history().annotations.infoOf(metric).direction));
}

} // namespace nightjar
