#include "views/widgets/page.h"

namespace nightjar {

Page::Page(Workspace& workspace, QWidget* parent) : QWidget(parent), m_workspace(workspace) {
    connect(&workspace, &Workspace::viewChanged, this, &Page::invalidate);
    connect(&workspace, &Workspace::selectionChanged, this, &Page::catchUp);
}

QVariantMap Page::choices() const {
    QVariantMap choices;
    for (const auto& [key, place] : m_remembered.asKeyValueRange())
        choices[key] = place.first->property(place.second);
    return choices;
}

void Page::setChoices(const QVariantMap& choices) {
    for (const auto& [key, place] : m_remembered.asKeyValueRange()) {
        const auto [control, property] = place;
        const QVariant before = control->property(property);
        QVariant wanted = choices.value(key);
        if (!wanted.convert(before.metaType()) || wanted == before)
            continue;
        control->setProperty(property, wanted);
        if (control->property(property) != wanted)
            control->setProperty(property, before);
    }
}

void Page::remember(QObject* control, const char* property) {
    m_remembered.insert(control->objectName() + '.' + property, {control, property});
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
