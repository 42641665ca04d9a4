#pragma once

#include "models/workspace/verdict_grid_model.h"

#include <QTableView>

namespace nightjar {

/// The cells x builds grid: a symbol on a tinted square, under a header of stacks, months and days.
class VerdictGrid : public QTableView {
    Q_OBJECT

public:
    explicit VerdictGrid(VerdictGridModel& model, QWidget* parent = nullptr);

protected:
    void updateGeometries() override;
    void focusInEvent(QFocusEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
};

} // namespace nightjar
