#pragma once

#include "tests/support/synthetic.h"

#include <QProcess>
#include <QStandardPaths>

namespace nightjar::test {

/// Makes a folder of tiny packages the user's only index, and gives them a cache and settings of their own.
class PackageIndex {
public:
    explicit PackageIndex(const Scratch& scratch)
        : folder(scratch.path("index")),
          m_cache("XDG_CACHE_HOME", scratch.path("cache")),
          m_config("UV_CONFIG_FILE",
                   scratch.write("uv.toml", "no-index = true\nfind-links = ['" + folder.toStdString() + "']\n")) {
        EXPECT_EQ(QProcess::execute("python3", {NIGHTJAR_FIXTURES "/package_index.py", folder}), 0);
    }

    static QString uv() { return QStandardPaths::findExecutable("uv"); }

    const QString folder;

private:
    ScopedVariable m_cache;
    ScopedVariable m_config;
};

/// Twelve nights. On the eighth, torch, ROCm and the commit change, and so does the loss or else the step time.
inline std::vector<Json> nightsOfANewStack(bool isSlowdown = false, const QString& newTorch = "2.13.0+rocm10.0.0",
                                           const QString& cell = inferenceCell) {
    std::vector<Json> nights;
    for (int day = 0; day < 12; ++day) {
        const bool isNew = day >= 7;
        const Json cellRow = row(cell, "pass", around(isNew && isSlowdown ? 60 : 40, day),
                                 {{"final_loss", isNew && !isSlowdown ? 6.93001 : 6.93}});
        nights.push_back(
            night(day, {cellRow}, isNew ? NightOptions{.rocm = "10.0.0", .torch = newTorch} : NightOptions()));
    }
    return nights;
}

} // namespace nightjar::test
