#include "views/widgets/table_view.h"

#include <QHeaderView>
#include <QTest>

#include <gmock/gmock.h>

namespace nightjar::test {

TEST(TableView, NarrowsANameBeforeANumberLeavesTheView) {
    TableView table("table");
    table.resize(900, 200);
    table.setTable({{{"Name", Qt::AlignLeft, {}, 10}, {"Value"}, {"σ"}}, {{{QString(40, 'n')}, {"12,345 ms"}, {"4"}}}});
    table.show();
    ASSERT_TRUE(QTest::qWaitForWindowExposed(&table));
    const int name = table.columnWidth(0);
    const int value = table.columnWidth(1);
    const auto overflowAt = [&](int width) {
        table.resize(width, 200);
        QTest::qWait(1);
        return table.horizontalHeader()->length() - table.viewport()->width();
    };

    EXPECT_EQ(overflowAt(name), 0);
    EXPECT_LT(table.columnWidth(0), name);
    EXPECT_EQ(table.columnWidth(1), value);

    EXPECT_GT(overflowAt(value), 0);
    EXPECT_EQ(table.columnWidth(0), 10 * table.fontMetrics().averageCharWidth());

    EXPECT_EQ(overflowAt(900), 0);
    EXPECT_EQ(table.columnWidth(0), name);
}

} // namespace nightjar::test
