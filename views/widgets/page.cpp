#include "views/widgets/page.h"

namespace nightjar {

Page::Page(Workspace& workspace, QWidget* parent) : QWidget(parent), m_workspace(workspace) {
    connect(&workspace, &Workspace::viewChanged, this, &Page::invalidate);
    connect(&workspace, &Workspace::selectionChanged, this, &Page::catchUp);
}

void Page::invalidate() {
    m_stale = true;
    catchUp();
}

void Page::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    catchUp();
}

void Page::catchUp() {
    if (!isVisible())
        return;
    if (std::exchange(m_stale, false))
        refresh();
    showSelection();
}

} // namespace nightjar
