#include "views/trends/trend_controls.h"

#include "models/core/wording.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QWidgetAction>

namespace nightjar {
namespace {

QString directionLabel(Direction direction) {
    return direction == Direction::None ? "Not watched" : capitalised(directionText(direction));
}

} // namespace

CellChooser::CellChooser(QWidget* parent) : QToolButton(parent), m_list(new QListWidget) {
    setObjectName("Cells");
    setAccessibleName("Cells to plot");
    setPopupMode(InstantPopup);
    setFocusPolicy(Qt::StrongFocus);
    m_list->setObjectName("Cell list");
    m_list->setMinimumSize(fontMetrics().averageCharWidth() * 52, fontMetrics().height() * 22);

    auto* all = new QPushButton("All");
    auto* none = new QPushButton("None");
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(all);
    buttons->addWidget(none);
    buttons->addStretch();
    buttons->addWidget(plainLabel("Double-click for one cell alone", LabelStyle::Muted));
    auto* panel = new QWidget;
    auto* column = new QVBoxLayout(panel);
    column->addLayout(buttons);
    column->addWidget(m_list);
    auto* holder = new QWidgetAction(this);
    holder->setDefaultWidget(panel);
    setMenu(new QMenu(this));
    menu()->addAction(holder);

    connect(menu(), &QMenu::aboutToShow, m_list, qOverload<>(&QWidget::setFocus));
    connect(all, &QPushButton::clicked, this, [this] { chooseAll(true); });
    connect(none, &QPushButton::clicked, this, [this] { chooseAll(false); });
    connect(m_list, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
        const QString cell = m_cells.at(m_list->row(item)).cell;
        if (!m_exceptions.remove(cell))
            m_exceptions.insert(cell);
        emit changed();
    });
    connect(m_list, &QListWidget::itemDoubleClicked, this, [this](const QListWidgetItem* item) {
        chooseOnly({m_cells.at(m_list->row(item)).cell});
        menu()->hide();
        emit changed();
    });
}

void CellChooser::setCells(const std::vector<TrendCell>& cells) {
    m_cells = cells;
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

void CellChooser::chooseAll(bool chosen) {
    m_chosenByDefault = chosen;
    m_exceptions.clear();
    emit changed();
}

void CellChooser::showChoice() {
    // The items are reused, because this runs from inside their own signals.
    const QSignalBlocker quiet(m_list);
    while (m_list->count() > std::ssize(m_cells))
        delete m_list->takeItem(m_list->count() - 1);
    for (int row = 0; row < std::ssize(m_cells); ++row) {
        QListWidgetItem* item = row < m_list->count() ? m_list->item(row) : new QListWidgetItem(m_list);
        item->setText(m_cells[row].label);
        item->setCheckState(isChosen(m_cells[row].cell) ? Qt::Checked : Qt::Unchecked);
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
    setText(directionLabel(m_workspace.history().metric(metric).direction));
}

} // namespace nightjar
