#pragma once

#include "models/store/result_options.h"

#include <QDialog>

class QComboBox;
class QLineEdit;

namespace nightjar {

/// Shows the first rows of a table that is ambiguous, and lets the user say what each column holds.
class ColumnsDialog : public QDialog {
    Q_OBJECT

public:
    ColumnsDialog(const UnassignedTable& table, QWidget* parent);

    std::vector<ColumnAssignment> columns() const;

private:
    struct Editors {
        QString header;
        QComboBox* use;
        QLineEdit* unit;
        QComboBox* direction;
    };

    static Editors editorsFor(const ColumnAssignment& column);
    void enableWhatApplies();

    std::vector<Editors> m_editors;
    QPushButton* m_import = nullptr;
};

} // namespace nightjar
