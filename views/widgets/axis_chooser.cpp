#include "views/widgets/axis_chooser.h"

#include "models/analysis/versions.h"

namespace nightjar {

AxisChooser::AxisChooser(const QStringList& fixedKinds, QString prefix)
    : m_fixedCount(static_cast<int>(fixedKinds.size())), m_prefix(std::move(prefix)), m_choice(fixedKinds.first()) {
    addItems(fixedKinds);
    connect(this, &QComboBox::currentTextChanged, this, &AxisChooser::setChoice);
}

void AxisChooser::listPropertiesOf(const BuildList& builds) {
    const QSignalBlocker quiet(this);
    while (count() > m_fixedCount)
        removeItem(m_fixedCount);
    for (const QString& key : propertyKeys(builds))
        addItem(m_prefix + propertyLabel(key), key);
    setCurrentIndex(std::max(0, findText(m_choice)));
}

void AxisChooser::setChoice(const QString& text) {
    m_choice = text;
    if (const int index = findText(text); index >= 0)
        setCurrentIndex(index);
    emit chosen();
}

} // namespace nightjar
