#include "views/widgets/file_dialogs.h"

#include <QFileDialog>

namespace nightjar {

QString askWhereToSave(QWidget* parent, const QString& suggestedName) {
    const QString extension = QFileInfo(suggestedName).suffix();
    QFileDialog dialog(parent, "Save as " + extension.toUpper(), {}, extension.toUpper() + " (*." + extension + ')');
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(extension);
    dialog.selectFile(suggestedName);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

} // namespace nightjar
