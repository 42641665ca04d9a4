#include "tests/support/testing.h"

#include <QProcess>

namespace nightjar::test {

TEST(NightlyScript, DoesNotFallToTheCpuOnceItHasRunOnAGpu) {
    const Scratch scratch;
    scratch.writeScript("bin/nightjar", "");
    // Like the runner, it takes the best backend unless one is named, and exits 3 if that is not there.
    scratch.writeScript("bin/nightjar-runner", R"(
backend=${9:-$BEST}
[ "$backend" = cpu ] || [ "$backend" = "$BEST" ] || exit 3
echo "{\"local\": {\"backend\": \"$backend\"}}" >"$7")");
    const ScopedVariable path("PATH", scratch.path("bin") + ':' + qEnvironmentVariable("PATH"));
    const auto night = [&](const char* best, const QStringList& options = {}) {
        const ScopedVariable machine("BEST", best);
        return QProcess::execute(NIGHTJAR_NIGHTLY_SCRIPT, QStringList{scratch.path("nightly")} + options);
    };
    EXPECT_EQ(night("cpu"), 0);
    EXPECT_EQ(night("cuda"), 0);
    EXPECT_EQ(night("cpu"), 3);
    EXPECT_EQ(night("cpu"), 3);
    EXPECT_EQ(night("cpu", {"--backend", "cpu"}), 0);
    EXPECT_EQ(night("cuda"), 0);
}

} // namespace nightjar::test
