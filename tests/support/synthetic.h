#pragma once

#include "models/analysis/analysis.h"
#include "models/readers/json/json.h"
#include "tests/support/testing.h"

// Synthetic reports in the nightly's format. No value here was measured.
namespace nightjar::test {

inline const QString inferenceCell = "inference_offline::baseline-local";
inline const QString smokeCell = "gpu_smoke::baseline-local";

/// `cell` is "entry::cell".
Json row(const QString& cell, const char* verdict, double stepTimeMs, const Json& summary = Json::object());
Json wholeEntryRow(const QString& entry, const char* verdict, const QString& reason, const QString& error = {});
/// An inference row whose checksum breaks its bound.
Json checksumFailureRow();

struct NightOptions {
    QString lane = gateLane;
    QString rocm = "7.2.4";
    QString torch = "2.10.0+rocm7.2.4";
    QString sha{}; ///< by default another on each day
};

/// Day 0 is 2019-01-01.
Json night(int day, const std::vector<Json>& rows, const NightOptions& options = {});
/// Skips for the entries, and the row that says that nothing ran.
Json nightWithoutGpus(int day, const QStringList& entries);
Json deadCanary(int day);
QString shaOfDay(int day);

Build buildOf(const Json& report);
/// Without a database. Ids count from 1, in time order.
History historyOf(const std::vector<Json>& reports);
AnalysisPtr analysisOf(const std::vector<Json>& reports);

/// A night for each value, from day 0, in which the inference cell takes that many milliseconds, give or take 0.5%.
std::vector<Json> nightsTaking(const std::vector<double>& stepTimesMs);
/// `count` times each value, in order.
std::vector<double> levels(std::initializer_list<std::pair<int, double>> countsAndValues);

/// Ten gate nights, slower from day 6 on a new stack; a night without GPUs on day 20; a canary with a wrong checksum on
/// day 3 and a dead one on day 30.
std::vector<Json> storyNights();

/// A night for each value, from day 0, in which the cell "a::c" has these metrics and no others.
std::vector<Json> nightsWith(int count, const std::function<Json(int day)>& summary);
/// `level`, give or take 0.5%, in full precision and never the same twice.
double around(double level, int day);

} // namespace nightjar::test
