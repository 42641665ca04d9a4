#include "tests/app/window_fixture.h"
#include "views/charts/chart_view.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QTableView>
#include <QTreeWidget>

// The window on a benchmark suite, with its many cells and their parameters.
namespace nightjar::test {
namespace {

std::vector<Json> suiteNights() {
    std::vector<Json> nights;
    for (int day = 0; day < 3; ++day) {
        std::vector<Json> rows;
        for (const char* name : {"comm::reduce", "comm::gather", "gemm::bf16"}) {
            for (int size = 1; size <= 20; ++size)
                rows.push_back(row(QString("%1/size=%2").arg(name).arg(size), size == 7 ? "fail" : "pass", size));
        }
        nights.push_back(night(day, rows));
    }
    return nights;
}

} // namespace

TEST_F(WindowTest, ManyCellsFoldIntoGroupsThatShowTheirWorstVerdict) {
    importAndWait(suiteNights());
    openPage("Verdicts");
    auto& grid = find<QTableView>("Verdict grid");
    const auto name = [&](int row) { return grid.model()->headerData(row, Qt::Vertical).toString(); };
    // The selected finding's cell has opened its groups.
    EXPECT_EQ(name(2).trimmed(), "▾ reduce (20)");
    emit grid.verticalHeader()->sectionClicked(1);
    ASSERT_EQ(grid.model()->rowCount(), 3);
    EXPECT_EQ(name(2), "▸ gemm::bf16 (20)");
    EXPECT_EQ(grid.model()->index(1, 0).data(markRole).value<Mark>(), Mark::Fail);
}

TEST_F(WindowTest, TheCellChooserIsATreeThatCanBeSearched) {
    importAndWait(suiteNights());
    openPage("Trends");
    auto& tree = find<QTreeWidget>("Cell list");
    tree.topLevelItem(0)->setCheckState(0, Qt::Unchecked);
    EXPECT_THAT(find<QWidget>("Cells").property("text").toString(), Says("20 of 60"));
    find<QLineEdit>("Cell search").setText("GATHER =2");
    EXPECT_EQ(tree.topLevelItemCount(), 2);
}

TEST_F(WindowTest, AParameterCanBeTheXAxis) {
    importAndWait(suiteNights());
    openPage("Compare");
    EXPECT_THAT(find<QComboBox>("Curve").currentText(), Says("over size"));
    EXPECT_EQ(find<QWidget>("Curves").findChildren<ChartView*>().size(), 3);
}

} // namespace nightjar::test
