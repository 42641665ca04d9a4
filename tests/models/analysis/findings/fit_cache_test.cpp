#include "models/analysis/findings/fit_cache.h"
#include "tests/support/testing.h"

#include <QDir>

#include <sys/stat.h>

#include <random>

namespace nightjar::test {

class FitCache : public testing::Test {
protected:
    FitCache() {
        std::mt19937 stream(1); // NOLINT(bugprone-random-generator-seed)
        std::lognormal_distribution noise(0.0, 0.02);
        for (int night = 0; night < 250; ++night)
            nights.push_back({static_cast<double>(night), night == 100});
        for (int cell = 0; cell < 40; ++cell) {
            series.push_back({cell, {}, {}});
            for (int night = 0; night < 250; ++night) {
                series.back().nights.push_back(night);
                series.back().values.push_back(noise(stream) * (night >= 100 + cell ? 12 : 10) *
                                               std::pow(cell == 3 ? 1.002 : 1, night));
                series.back().values.back() *= cell == 5 && night > 200 ? 1 + night % 2 : 1;
            }
        }
    }

    static std::vector<double> numbersOf(const std::vector<detection::Fit>& fits) {
        std::vector<double> numbers;
        for (const detection::Fit& fit : fits) {
            numbers.insert(numbers.end(), {fit.noise, fit.autocorrelation});
            for (const auto& [first, last, from, to, creeps, stepsIn, provisional] : fit.segments) {
                numbers.insert(numbers.end(), {from, to, 1.0 * first, 1.0 * last});
                for (const bool flag : {creeps, stepsIn, provisional})
                    numbers.push_back(flag ? 1 : 0);
            }
            for (const auto& [first, last, usual, other, provisional, isOver] : fit.alternations)
                numbers.insert(numbers.end(),
                               {1.0 * first, 1.0 * last, usual, other, provisional ? 1.0 : 0.0, isOver ? 1.0 : 0.0});
        }
        return numbers;
    }
    std::vector<double> cached() const { return numbersOf(fitLaneCached(nights, series, folder)); }
    std::vector<double> fresh() const { return numbersOf(detection::fitLane(nights, series)); }
    QFileInfoList files() const { return QDir(folder).entryInfoList(QDir::Files); }
    /// A file that is written again is a new one.
    ino_t inodeOfFile() const {
        struct stat status{};
        stat(qPrintable(files().at(0).filePath()), &status);
        return status.st_ino;
    }

    Scratch scratch;
    QString folder = scratch.path("cache");
    std::vector<detection::Night> nights;
    std::vector<detection::Observations> series;
};

TEST_F(FitCache, GivesTheSameBitsWithoutFittingAgain) {
    const std::vector<double> expected = fresh();
    EXPECT_EQ(cached(), expected);
    ASSERT_EQ(files().size(), 1);
    const ino_t written = inodeOfFile();
    EXPECT_EQ(cached(), expected);
    EXPECT_EQ(inodeOfFile(), written);
}

TEST_F(FitCache, EveryInputIsPartOfTheKey) {
    cached();
    series[7].values[249] *= 2;
    EXPECT_EQ(cached(), fresh());
    series[7].cell = 8;
    cached();
    nights[50].stackChanged = true;
    cached();
    nights.back().day += 30;
    cached();
    nights.push_back({300, false});
    cached();
    series[7].nights.back() = 250;
    cached();
    EXPECT_EQ(files().size(), 7);
}

TEST_F(FitCache, ADamagedFileOrAnUnusableFolderChangesNoResult) {
    const std::vector<double> expected = cached();
    const QString name = "cache/" + files().at(0).fileName();
    const std::string whole = readFile(scratch.path(name)).toStdString();
    std::string flipped = whole;
    flipped.at(36) ^= 1; // in the first series' noise
    for (const std::string& damaged : {flipped, whole.substr(0, whole.size() / 2), std::string()}) {
        scratch.write(name, damaged);
        EXPECT_EQ(cached(), expected);
    }
    folder = scratch.write("a file", "") + "/cache";
    EXPECT_EQ(cached(), expected);
}

} // namespace nightjar::test
