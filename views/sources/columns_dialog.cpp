#include "views/sources/columns_dialog.h"

#include "models/core/wording.h"
#include "views/widgets/controls.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QTableWidget>
#include <QVBoxLayout>

#include <algorithm>

namespace nightjar {

ColumnsDialog::ColumnsDialog(const UnassignedTable& table, QWidget* parent) : QDialog(parent) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Assign the columns");
    resize(960, 520);

    QStringList rowTitles{"Holds", "Unit", "Better"};
    const auto firstPreviewRow = static_cast<int>(rowTitles.size());
    auto* grid = new QTableWidget(firstPreviewRow + static_cast<int>(table.firstRows.size()),
                                  static_cast<int>(table.suggestion.size()));
    grid->setAccessibleName("Columns and first rows");
    grid->setEditTriggers(QAbstractItemView::NoEditTriggers);
    grid->setSelectionMode(QAbstractItemView::NoSelection);
    grid->setTabKeyNavigation(false);
    for (int column = 0; column < grid->columnCount(); ++column) {
        const Editors& editors = m_editors.emplace_back(editorsFor(table.suggestion[static_cast<std::size_t>(column)]));
        grid->setHorizontalHeaderItem(column, new QTableWidgetItem(singleLine(editors.header)));
        grid->setCellWidget(0, column, editors.use);
        grid->setCellWidget(1, column, editors.unit);
        grid->setCellWidget(2, column, editors.direction);
        int row = firstPreviewRow;
        for (const QStringList& fields : table.firstRows)
            grid->setItem(row++, column, new QTableWidgetItem(abridged(singleLine(fields.value(column)))));
        connect(editors.use, &QComboBox::currentIndexChanged, this, &ColumnsDialog::enableWhatApplies);
    }
    while (rowTitles.size() < grid->rowCount())
        rowTitles << QString::number(rowTitles.size() - firstPreviewRow + 1);
    grid->setVerticalHeaderLabels(rowTitles);
    grid->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_import = buttons->addButton("Import", QDialogButtonBox::AcceptRole);
    m_import->setObjectName("Import");
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(wrappedLabel(table.path.section('/', -1), LabelStyle::Heading));
    layout->addWidget(wrappedLabel(capitalised(table.cause) + '.'));
    layout->addWidget(grid, 1);
    layout->addWidget(wrappedLabel("A parameter, such as a size, says what was measured. Your answer is kept for later "
                                   "files with these headers and a name like this one.",
                                   LabelStyle::Muted));
    layout->addWidget(buttons);
    enableWhatApplies();
}

ColumnsDialog::Editors ColumnsDialog::editorsFor(const ColumnAssignment& column) {
    Editors editors{column.header, new QComboBox, new QLineEdit(column.unit), new QComboBox};
    // In the order of ColumnUse.
    editors.use->addItems({"Nothing", "Name", "Parameter", "Metric's name", "Result", "Unit", "Date or time", "Commit",
                           "Verdict", "Property"});
    editors.use->setCurrentIndex(static_cast<int>(column.use));
    editors.unit->setPlaceholderText("such as ms");
    editors.unit->setMaximumWidth(editors.use->sizeHint().width());
    editors.direction->addItem("By the unit");
    for (const Direction direction : {Direction::Lower, Direction::Higher, Direction::Unchanged, Direction::Zero})
        editors.direction->addItem(capitalised(nameOf(direction)), nameOf(direction));
    editors.direction->setCurrentIndex(
        column.direction ? std::max(0, editors.direction->findData(nameOf(*column.direction))) : 0);
    const auto name = [&](QWidget* editor, const QString& what) {
        editor->setObjectName(what + " of " + column.header);
        editor->setAccessibleName(editor->objectName());
        ignoreWheel(*editor);
    };
    name(editors.use, "Use");
    name(editors.unit, "Unit");
    name(editors.direction, "Direction");
    return editors;
}

std::vector<ColumnAssignment> ColumnsDialog::columns() const {
    std::vector<ColumnAssignment> columns;
    for (const auto& [header, use, unit, direction] : m_editors) {
        ColumnAssignment& column =
            columns.emplace_back(ColumnAssignment{header, static_cast<ColumnUse>(use->currentIndex())});
        if (column.use == ColumnUse::Value) {
            column.unit = unit->text().trimmed();
            column.direction = fromName<Direction>(direction->currentData().toString());
        }
    }
    return columns;
}

void ColumnsDialog::enableWhatApplies() {
    bool holdsResults = false;
    for (const Editors& editors : m_editors) {
        const auto use = static_cast<ColumnUse>(editors.use->currentIndex());
        editors.unit->setEnabled(use == ColumnUse::Value);
        editors.direction->setEnabled(use == ColumnUse::Value);
        holdsResults = holdsResults || use == ColumnUse::Value || use == ColumnUse::Verdict;
    }
    m_import->setEnabled(holdsResults);
}

} // namespace nightjar
