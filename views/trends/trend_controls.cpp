#include "views/trends/trend_controls.h"

#include "models/analysis/selector.h"
#include "models/core/wording.h"
#include "models/workspace/cell_tree.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QTreeWidget>
#include <QWidgetAction>

namespace nightjar {
namespace {

QString directionLabel(Direction direction) {
    return direction == Direction::None ? "Not watched" : capitalised(directionText(direction));
}

QStringList cellsUnder(const QTreeWidgetItem& item) {
    return item.data(0, Qt::UserRole).toStringList();
}

} // namespace

CellChooser::CellChooser(QWidget* parent) : QToolButton(parent), m_search(new QLineEdit), m_list(new QTreeWidget) {
    setObjectName("Cells");
    setAccessibleName("Cells to plot");
    setPopupMode(InstantPopup);
    setFocusPolicy(Qt::StrongFocus);
    m_search->setObjectName("Cell search");
    m_search->setAccessibleName("Search the cells");
    m_search->setPlaceholderText("Search");
    m_search->setClearButtonEnabled(true);
    m_list->setHeaderHidden(true);
    m_list->setUniformRowHeights(true);
    m_list->setExpandsOnDoubleClick(false);
    m_list->setObjectName("Cell list");
    m_list->setMinimumSize(fontMetrics().averageCharWidth() * 52, fontMetrics().height() * 22);

    auto* all = new QPushButton("All");
    auto* none = new QPushButton("None");
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(all);
    buttons->addWidget(none);
    buttons->addStretch();
    buttons->addWidget(plainLabel("Double-click for one row alone", LabelStyle::Muted));
    auto* panel = new QWidget;
    auto* column = new QVBoxLayout(panel);
    column->addWidget(m_search);
    column->addLayout(buttons);
    column->addWidget(m_list);
    auto* holder = new QWidgetAction(this);
    holder->setDefaultWidget(panel);
    setMenu(new QMenu(this));
    menu()->addAction(holder);

    connect(menu(), &QMenu::aboutToShow, m_search, qOverload<>(&QWidget::setFocus));
    connect(m_search, &QLineEdit::textChanged, this, &CellChooser::listCells);
    connect(all, &QPushButton::clicked, this, [this] { chooseAll(true); });
    connect(none, &QPushButton::clicked, this, [this] { chooseAll(false); });
    connect(m_list, &QTreeWidget::itemChanged, this,
            [this](const QTreeWidgetItem* item) { choose(cellsUnder(*item), item->checkState(0) == Qt::Checked); });
    connect(m_list, &QTreeWidget::itemDoubleClicked, this, [this](const QTreeWidgetItem* item) {
        chooseOnly(cellsUnder(*item));
        menu()->hide();
        emit changed();
    });
}

void CellChooser::setCells(const std::vector<TrendCell>& cells) {
    // The items stay while the cells do, because this runs from inside their own signals.
    const auto nameOfCell = [](const TrendCell& one) { return std::tie(one.cell, one.label); };
    const bool areSame = std::ranges::equal(m_cells, cells, {}, nameOfCell, nameOfCell);
    m_cells = cells;
    if (areSame)
        showChoice();
    else
        listCells();
}

QStringList CellChooser::foundCells() const {
    Filter search;
    search.text = m_search->text();
    QStringList found;
    for (const TrendCell& cell : m_cells) {
        if (search.admitsName(cell.cell))
            found << cell.cell;
    }
    return found;
}

void CellChooser::listCells() {
    QHash<QString, QString> labelOf;
    for (const TrendCell& cell : m_cells)
        labelOf.insert(cell.cell, cell.label);
    const QStringList cells = foundCells();
    QStringList labels;
    for (const QString& cell : cells)
        labels << labelOf.value(cell);

    const QSignalBlocker quiet(m_list);
    m_list->clear();
    m_list->setRootIsDecorated(false);
    std::vector<QTreeWidgetItem*> parents{m_list->invisibleRootItem()};
    for (const CellNode& node : cellTree(cells, labels)) {
        parents.resize(node.depth + 1);
        const QString count = node.isGroup() ? " (" + QString::number(node.cells.size()) + ')' : QString();
        parents.push_back(new QTreeWidgetItem(parents.back(), QStringList(node.label + count)));
        parents.back()->setData(0, Qt::UserRole, node.cells);
        if (node.isGroup())
            m_list->setRootIsDecorated(true);
    }
    showChoice();
}

std::vector<TrendCell> CellChooser::chosenCells() const {
    std::vector<TrendCell> chosen = m_cells;
    std::erase_if(chosen, [this](const TrendCell& cell) { return !isChosen(cell.cell); });
    return chosen;
}

void CellChooser::chooseOnly(const QStringList& cells) {
    m_chosenByDefault = cells.isEmpty();
    m_exceptions = {cells.begin(), cells.end()};
    showChoice();
}

QVariantMap CellChooser::choice() const {
    QStringList exceptions = m_exceptions.values();
    exceptions.sort();
    return {{"all", m_chosenByDefault}, {"except", exceptions}};
}

void CellChooser::setChoice(const QVariantMap& choice) {
    const QStringList exceptions = choice.value("except").toStringList();
    m_chosenByDefault = choice.value("all").toBool();
    m_exceptions = {exceptions.begin(), exceptions.end()};
    emit changed();
}

void CellChooser::choose(const QStringList& cells, bool chosen) {
    for (const QString& cell : cells) {
        if (chosen == m_chosenByDefault)
            m_exceptions.remove(cell);
        else
            m_exceptions.insert(cell);
    }
    emit changed();
}

void CellChooser::chooseAll(bool chosen) {
    if (!m_search->text().isEmpty()) {
        if (chosen)
            chooseOnly(foundCells());
        choose(foundCells(), chosen);
        return;
    }
    m_chosenByDefault = chosen;
    m_exceptions.clear();
    emit changed();
}

void CellChooser::showChoice() {
    const QSignalBlocker quiet(m_list);
    for (QTreeWidgetItemIterator item(m_list); *item != nullptr; ++item) {
        const QStringList cells = cellsUnder(**item);
        const auto ticked = std::ranges::count_if(cells, [this](const QString& cell) { return isChosen(cell); });
        (*item)->setCheckState(0, ticked == 0              ? Qt::Unchecked
                                  : ticked == cells.size() ? Qt::Checked
                                                           : Qt::PartiallyChecked);
    }
    const auto chosen = std::ssize(chosenCells());
    const QString total = counted(std::ssize(m_cells), "cell");
    setText((chosen == std::ssize(m_cells) ? total : QString::number(chosen) + " of " + total) + "  ");
}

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
    const Metric& known = m_workspace.history().metric(metric);
    setText(known.direction == Direction::None && !known.describesRun() ? "Which way is better?"
                                                                        : directionLabel(known.direction));
}

} // namespace nightjar
