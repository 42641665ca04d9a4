#pragma once

#include <QString>

class QWidget;

namespace nightjar {

/// The suggested name's extension is added to a name typed without one. Empty if the user cancels.
QString askWhereToSave(QWidget* parent, const QString& suggestedName);

} // namespace nightjar
