#pragma once

#include "models/core/enum_names.h"
#include "models/core/timestamp.h"

#include <string>
#include <vector>

namespace SQLite {
class Database;
}

// Experiments that take many steps, and can be resumed.
namespace nightjar {

enum class StepKind {
    Sample,
    Look,     ///< a run that served to choose what is measured, and so must not count as a measurement of it
    Unusable, ///< a run that says nothing about the code; another may
    Skipped,  ///< the command said that this candidate cannot be tested
    Unbuilt,  ///< the command did not start
};
template <>
struct EnumNames<StepKind> {
    static constexpr std::array names{"sample", "look", "unusable", "skipped", "unbuilt"};
};

struct ExperimentStep {
    int stage = 0;
    int candidate = 0;
    StepKind kind = StepKind::Sample;
    double value = 0;
    QString problem{};
    double seconds = 0;
};

struct StoredExperiment {
    QString id;
    Timestamp started;
    std::string document;
    std::vector<ExperimentStep> steps;
};

/// Adds it, or replaces its document.
void saveExperiment(SQLite::Database& database, const QString& id, Timestamp started, const std::string& document);
void addExperimentStep(SQLite::Database& database, const QString& id, const ExperimentStep& step);
/// Oldest first. Throws nightjar::Error.
std::vector<StoredExperiment> loadExperiments(const QString& databasePath);

} // namespace nightjar
