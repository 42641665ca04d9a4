#pragma once

#include "models/workspace/workspace.h"
#include "views/trends/trend_plots.h"

#include <QPushButton>
#include <QSet>
#include <QToolButton>
#include <QVariantMap>

class QLineEdit;
class QTreeWidget;

namespace nightjar {

/// A button that drops down a tree of cells to search and tick. A cell that it has not seen before follows "All" and
/// "None".
class CellChooser : public QToolButton {
    Q_OBJECT
    Q_PROPERTY(QVariantMap choice READ choice WRITE setChoice)

public:
    explicit CellChooser(QWidget* parent = nullptr);

    void setCells(const std::vector<TrendCell>& cells);
    std::vector<TrendCell> chosenCells() const;
    /// No cells means all of them. Does not emit changed().
    void chooseOnly(const QStringList& cells);

signals:
    void changed();

private:
    bool isChosen(const QString& cell) const { return m_chosenByDefault != m_exceptions.contains(cell); }
    QVariantMap choice() const;
    void setChoice(const QVariantMap& choice);
    void chooseAll(bool chosen);
    void choose(const QStringList& cells, bool chosen);
    void listCells();
    void showChoice();
    /// Those that the search finds.
    QStringList foundCells() const;

    QLineEdit* m_search;
    QTreeWidget* m_list;
    std::vector<TrendCell> m_cells;
    bool m_chosenByDefault = true;
    QSet<QString> m_exceptions;
};

/// Says which way a metric is better, and lets the user say otherwise.
class DirectionButton : public QPushButton {
    Q_OBJECT

public:
    explicit DirectionButton(Workspace& workspace, QWidget* parent = nullptr);
    void setMetric(const QString& metric);

private:
    Workspace& m_workspace;
    QString m_metric;
};

} // namespace nightjar
