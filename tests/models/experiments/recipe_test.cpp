#include "models/experiments/aorta.h"
#include "tests/support/testing.h"

#include <random>

namespace nightjar::test {
namespace {

const QByteArray twoCellRecipe = R"(workload: synthetic
trials: 1
confound: {threshold: 1.15, baseline_cell: first}
cells:
  - name: first
  - name: second
    extra_env: {QUEUES: "4", ON: 'true'}
    steps: 4
)";

} // namespace

TEST(Recipe, KeepsOneCellAndTheTypesOfItsValues) {
    EXPECT_THAT(recipeWithOneCell(twoCellRecipe, "second", 7),
                testing::AllOf(Says("name: second"), Says(R"(QUEUES: "4")"), Says(R"(ON: "true")"), Says("steps: 4"),
                               Says("trials: 7"), Says("threshold: 1.15"), testing::Not(Says("first"))));
    EXPECT_THAT(errorOf([] { recipeWithOneCell(twoCellRecipe, "third", {}); }), Says("its cells are: first, second"));
}

TEST(Recipe, DamageIsReadOrRefusedWithAMessage) {
    std::mt19937 random(8);
    int refusals = 0;
    for (int round = 0; round < 500; ++round) {
        QByteArray damaged = twoCellRecipe;
        damaged[static_cast<qsizetype>(random() % damaged.size())] =
            std::string_view("{}[]:-\"\n&*x").at(random() % 11);
        refusals += errorOf([&] { recipeWithOneCell(damaged, "second", {}); }).isEmpty() ? 0 : 1;
    }
    EXPECT_GT(refusals, 50);
}

TEST(Recipe, OnlyAPlainPathInsideTheCheckoutIsOpened) {
    EXPECT_TRUE(isPlainRecipePath("recipes/llm-determinism/example_1.yaml"));
    for (const char* path :
         {"", "/etc/a.yaml", "../a.yaml", "a/../../b.yaml", "--help.yaml", "a b.yaml", "a;b.yaml", "a.yaml\n"})
        EXPECT_FALSE(isPlainRecipePath(path)) << path;
}

} // namespace nightjar::test
