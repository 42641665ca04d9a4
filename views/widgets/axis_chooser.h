#pragma once

#include "models/core/build.h"

#include <QComboBox>

namespace nightjar {

/// Chooses what a chart's x axis is: one of some fixed kinds, or any property of the builds.
class AxisChooser : public QComboBox {
    Q_OBJECT
    Q_PROPERTY(QString choice MEMBER m_choice WRITE setChoice)

public:
    /// A property is offered as `prefix` and its label.
    AxisChooser(const QStringList& fixedKinds, QString prefix);

    /// A choice that these builds lack is kept for when it is back.
    void listPropertiesOf(const BuildList& builds);
    /// Empty for a fixed kind.
    QString propertyKey() const { return currentData().toString(); }

signals:
    void chosen();

private:
    void setChoice(const QString& text);

    int m_fixedCount;
    QString m_prefix;
    QString m_choice;
};

} // namespace nightjar
