#include "models/ingest/importer.h"
#include "models/readers/artifacts/artifact_readers.h"
#include "models/report/tables/parity_tables.h"
#include "models/workspace/item_models.h"
#include "models/workspace/verdict_grid_model.h"
#include "tests/support/synthetic_sweep.h"

#include <QAbstractItemModelTester>

namespace nightjar::test {

TEST(VerdictGridModel, ShowsCellsByBuildsAndCanKeepOnlyTheFailing) {
    const Scratch scratch;
    importPaths(scratch.database(), {scratch.write("nights.json", Json(storyNights()).dump())});
    Workspace workspace;
    workspace.open(scratch.database());
    ASSERT_TRUE(eventually([&] { return !workspace.isLoading(); }));
    VerdictGridModel model;
    const QAbstractItemModelTester tester(&model, QAbstractItemModelTester::FailureReportingMode::Fatal);
    const auto word = [&](int row, int column) { return model.index(row, column).data().toString(); };

    model.show(workspace, false, VerdictGridModel::Order::AsReported);
    ASSERT_EQ(model.rowCount(), 3);
    ASSERT_EQ(model.columnCount(), 11);
    EXPECT_EQ(word(1, 0), "record");
    EXPECT_EQ(word(0, 10), "broken");
    EXPECT_EQ(word(2, 10), "skip");
    EXPECT_EQ(model.indexOf(model.selectionAt(model.index(2, 4))), model.index(2, 4));

    Filter canary;
    canary.lane.name = "canary";
    workspace.setFilter(canary);
    model.show(workspace, true, VerdictGridModel::Order::AsReported);
    ASSERT_EQ(model.rowCount(), 2);
    EXPECT_EQ(word(1, 0), "fail");
    EXPECT_EQ(word(1, 1), "not in this build");
}

TEST(TextTableModel, ShowsTheParityControlAsAControl) {
    TextTableModel model;
    const QAbstractItemModelTester tester(&model, QAbstractItemModelTester::FailureReportingMode::Fatal);
    const auto mark = [&](int row) { return model.index(row, 3).data(markRole).value<Mark>(); };
    model.setTable(parityPointsTable(readParityReport(parityReport(3, 2)), {}));
    EXPECT_EQ(mark(1), Mark::Control);
    EXPECT_EQ(mark(2), Mark::Pass);
    model.setTable(parityPointsTable(readParityReport(parityReport(3, 1, 2)), {}));
    EXPECT_EQ(mark(1), Mark::Unclear);
    EXPECT_EQ(mark(2), Mark::Fail);
}

} // namespace nightjar::test
