#include "tests/safety/safety_fixture.h"

namespace nightjar::test {

class Exhaustion : public SafetyTest {
protected:
    /// Raises the limit on memory until the command does just what it does without one.
    void expectRightOrRefused(const QStringList& command, const CommandResult& right,
                              const std::function<void()>& afterRefusal = {}) const {
        constexpr int loaderGaveUp = 127;
        constexpr qint64 step = 3 << 20;
        int refusals = 0;
        for (qint64 bytes = 48 << 20; bytes < qint64{2} << 30; bytes += step + refusals * step / 16) {
            SCOPED_TRACE(command.first().toStdString() + " in " + std::to_string(bytes >> 10) + " KiB");
            const CommandResult result = runOn(database, command, {.memoryBytes = bytes});
            if (result.exitCode == loaderGaveUp && refusals == 0)
                continue;
            if (result.exitCode != 3) {
                EXPECT_EQ(result.exitCode, right.exitCode) << result.errors.toStdString();
                EXPECT_EQ(result.output, right.output);
                EXPECT_GT(refusals, 0);
                return;
            }
            ++refusals;
            EXPECT_THAT(result.errors, Says("free some memory"));
            if (afterRefusal)
                afterRefusal();
        }
        ADD_FAILURE() << "it never had enough";
    }
};

TEST_F(Exhaustion, ShortOfMemoryACommandIsRightOrSaysSo) {
    for (const QStringList& command : {QStringList{"check"}, {"findings", "--json"}})
        expectRightOrRefused(command, runOn(database, command));
}

TEST_F(Exhaustion, AnImportThatRunsOutOfMemoryStoresNothing) {
    const QString before = contentOf(database);
    expectRightOrRefused({"import", manyNights("more", 100)}, {0, "Added 100 more nights.\n", {}},
                         [&] { EXPECT_EQ(contentOf(database), before); });
}

TEST_F(Exhaustion, WithoutThreadsACommandSaysSo) {
    // A thread's stack is as large as the limit on stacks, so there is room for everything but a thread.
    const Confinement noThreads{.memoryBytes = qint64{1} << 30, .stackBytes = qint64{2} << 30};
    const CommandResult result = runOn(database, {"import", manyNights("more", 3)}, noThreads);
    EXPECT_EQ(result.exitCode, 3);
    EXPECT_THAT(result.errors, Says("a thread could not start"));
    expectTriageKept(database);
}

} // namespace nightjar::test
