#pragma once

#include "tests/support/testing.h"

#include <QDir>
#include <QProcess>

namespace nightjar::test {

/// A real repository. Its `bench.sh` sources `state`, and prints `$ms` as the time of the cell "gemm".
class GitRepository {
public:
    explicit GitRepository(const Scratch& scratch) : m_scratch(scratch) {
        scratch.write("repo/bench.sh", R"(ms=10; . ./state; echo warming up
printf '[{"name": "gemm", "unit": "ms", "value": %s}, {"name": "copy", "unit": "ms", "value": 3}]' "$ms")");
        git({"init", "-q", "-b", "main"});
        git({"remote", "add", "origin", "git@example.org:acme/kernels.git"});
    }

    QString path() const { return m_scratch.path("repo"); }

    QString git(const QStringList& arguments) const {
        QProcess git;
        git.start("git", QStringList{"-C", path(), "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c",
                                     "commit.gpgsign=false"} +
                             arguments);
        EXPECT_TRUE(git.waitForFinished() && git.exitCode() == 0) << git.readAllStandardError().toStdString();
        return git.readAllStandardOutput().trimmed();
    }

    /// Commit `i` has the subject "Change i".
    void commit(int count, const std::function<std::string(int)>& state) {
        for (int made = 0; made < count; ++made) {
            const auto number = static_cast<int>(commits.size());
            m_scratch.write("repo/state", state(number));
            git({"add", "."});
            git({"commit", "-q", "--allow-empty", "-m", QString("Change %1").arg(number)});
            commits << git({"rev-parse", "HEAD"});
        }
    }

    QStringList commits;

private:
    const Scratch& m_scratch;
};

} // namespace nightjar::test
