#include "tests/benchmarks/detection/real_noise.h"
#include "tests/benchmarks/detection/scenarios.h"
#include "tests/benchmarks/detection/score.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <fstream>

namespace nightjar::synthetic {
namespace {

/// Returns whether every scenario met its bounds.
bool printScores(std::uint64_t seed, int lanes) {
    fmt::print("| Scenario | False alarms | Recall | On the night | Wrong shape | Provisional |\n");
    fmt::print("|---|---|---|---|---|---|\n");
    bool allMet = true;
    for (const Scenario& scenario : scenarios()) {
        const Score score = scoreDetector(scenario.recipe, seed, lanes);
        const bool met = score.falseAlarms <= scenario.mostFalseAlarms && score.recall >= scenario.leastRecall;
        allMet = allMet && met;
        const bool changes = scenario.recipe.change != ChangeKind::None;
        const bool steps =
            changes && scenario.recipe.change != ChangeKind::Creep && scenario.recipe.change != ChangeKind::SecondLevel;
        const auto cell = [](bool applies, double value) { return applies ? fmt::format("{:.3f}", value) : ""; };
        fmt::print("| {}{} | {:.3f} | {} | {} | {} | {:.3f} |\n", scenario.name, met ? "" : " (MISSES ITS BOUND)",
                   score.falseAlarms, cell(changes, score.recall), cell(steps, score.exact),
                   cell(changes, score.wrongShape), score.provisional);
    }
    return allMet;
}

void printTimes(std::uint64_t seed) {
    for (const auto& [series, nights] : {std::pair{1000, 1000}, std::pair{100, 10'000}}) {
        const Lane lane =
            makeLane({.change = ChangeKind::ScatteredStep, .size = 0.05, .nights = nights, .series = series}, seed);
        const auto start = std::chrono::steady_clock::now();
        const std::size_t fitted = detection::fitLane(lane.nights, lane.series).size();
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        fmt::print("\n{} series of {} nights: {:.2f} s\n", fitted, nights, taken.count());
    }
}

void addRows(nlohmann::json& rows, const Lane& lane) {
    for (std::size_t i = 0; i < lane.series.size(); ++i)
        rows.push_back({{"values", lane.series[i].values}, {"change", lane.changeNights[i]}});
}

void writeRows(const std::string& path, const nlohmann::json& all) {
    std::ofstream file(path);
    if (!(file << all).flush())
        throw std::runtime_error("cannot write " + path);
}

void exportLanes(const std::string& path, std::uint64_t seed, int lanes) {
    nlohmann::json all;
    for (const Scenario& scenario : scenarios()) {
        for (int k = 0; k < lanes; ++k)
            addRows(all[scenario.name], makeLane(scenario.recipe, seed + k));
    }
    writeRows(path, all);
}

void printRealScores(const RealHistory& history, const std::string& exportPath, std::uint64_t seed, int lanes) {
    fmt::print("| Noise | False alarms | 5% steps found | 10% steps found |\n|---|---|---|---|\n");
    nlohmann::json all;
    for (const auto& [flattening, name] :
         {std::pair{Flattening::Detrended, "detrended"}, {Flattening::Shuffled, "shuffled"}}) {
        fmt::print("| {} |", name);
        for (const int percent : {0, 5, 10}) {
            const std::vector<Lane> made = makeRealLanes(history, flattening, percent / 100.0, seed, lanes);
            const Score score = scoreLanes(made, ChangeKind::ScatteredStep);
            fmt::print(" {:.3f} |", percent == 0 ? score.falseAlarms : score.recall);
            for (const Lane& lane : made)
                addRows(all[fmt::format("real noise, {}, {}% step", name, percent)], lane);
        }
        fmt::print("\n");
    }
    if (!exportPath.empty())
        writeRows(exportPath, all);
}

void printChangesIn(const std::string& path) {
    const nlohmann::json document = nlohmann::json::parse(std::ifstream(path));
    detection::Observations series{0, {}, document.at("values").get<std::vector<double>>()};
    std::vector<detection::Night> nights;
    for (int night = 0; night < std::ssize(series.values); ++night) {
        nights.push_back({static_cast<double>(night), false});
        series.nights.push_back(night);
    }
    const detection::Fit fit = detection::fitLane(nights, std::span(&series, 1)).front();
    fmt::print("{}: {} values, noise {:.1f}%, labels {}\n", path, nights.size(), 100 * fit.noise,
               document.value("labels", nlohmann::json::object()).dump());
    double previous = 0;
    for (const detection::Segment& segment : fit.segments) {
        if (segment.stepsIn) {
            fmt::print("  {} at {}: {:+.1f}%\n", segment.provisional ? "provisional step" : "step", segment.first,
                       100 * (segment.startValue / previous - 1));
        }
        if (segment.creeps) {
            fmt::print("  creep from {} to {}: {:+.1f}%\n", segment.first, segment.last,
                       100 * (segment.endValue / segment.startValue - 1));
        }
        previous = segment.endValue;
    }
    for (const detection::Alternation& spell : fit.alternations)
        fmt::print("  second level from {} to {}: {:+.1f}%\n", spell.first, spell.last,
                   100 * (spell.other / spell.usual - 1));
}

int runBenchmark(int argc, char** argv) {
    std::uint64_t seed = 1;
    int lanes = 10;
    std::string exportPath;
    std::string historyPath;
    std::pair<std::size_t, std::size_t> builds{0, SIZE_MAX};
    std::vector<std::string> files;
    CLI::App app("Measures the change detector on seeded lanes. Exits with 1 if a scenario misses its bound.");
    app.add_option("--seed", seed, "Seed of the first lane")->capture_default_str();
    app.add_option("--lanes", lanes, "Lanes for each scenario")->capture_default_str()->check(CLI::PositiveNumber);
    app.add_option("--export", exportPath, "Write the series as JSON, for peers.py");
    CLI::Option* history =
        app.add_option("--history", historyPath, "Take the noise from this data.js of github-action-benchmark")
            ->check(CLI::ExistingFile);
    app.add_option("--builds", builds, "The first of its builds to use, from 0, and the one after the last")
        ->needs(history);
    app.add_option("files", files, R"(List the changes in these series instead: {"values": [...]})")
        ->check(CLI::ExistingFile);
    CLI11_PARSE(app, argc, argv);

    if (!historyPath.empty()) {
        std::ifstream file(historyPath);
        printRealScores(readDataJs(file, builds.first, builds.second), exportPath, seed, lanes);
        return 0;
    }
    for (const std::string& file : files)
        printChangesIn(file);
    if (!exportPath.empty())
        exportLanes(exportPath, seed, lanes);
    if (!files.empty() || !exportPath.empty())
        return 0;
    const bool allMet = printScores(seed, lanes);
    printTimes(seed);
    return allMet ? 0 : 1;
}

} // namespace
} // namespace nightjar::synthetic

int main(int argc, char** argv) {
    try {
        return nightjar::synthetic::runBenchmark(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
