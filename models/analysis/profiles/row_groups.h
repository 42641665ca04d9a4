#pragma once

#include "models/analysis/profiles/profile_diff.h"

// Which rows of two traces stand for the same work, and what can be said of a set of rows.
namespace nightjar::tracing {

struct KeyedRow {
    const TraceRow* row = nullptr;
    QString kernel{}; ///< equal on both sides for one kernel
    QString op{};     ///< empty where operators cannot be used
    double calls = 0; ///< these are means over the steps
    double runMs = 0;
    double exposedMs = 0;
};

using RowList = std::vector<KeyedRow>;

struct RowPair {
    RowList before;
    RowList after;

    void add(const RowPair& more);
    double change(double KeyedRow::* amount = &KeyedRow::exposedMs) const;
    std::map<QString, RowPair> splitBy(const std::function<QString(const KeyedRow&)>& key) const;
};

double sumOf(const RowList& rows, double KeyedRow::* amount);

struct RowGroup {
    StepPart part = StepPart::Compute;
    QString name;
    bool isOperator = false;
    bool isRewritten = false; ///< other operators now do its work
    RowPair rows{};
};

/// Every row is in one group. `before` may be null.
std::vector<RowGroup> groupRows(const Trace* before, const Trace& after);

/// The operator or annotation that holds most of the rows' change, other than the one named.
std::optional<Contribution> scopeOfChange(const RowPair& rows, const QString& except);

/// "aten::copy_", "after aten::item"
QString hostActivityOf(const TraceRow& row);

/// The change in the mean that the scatter of these steps gives by chance, with that probability. Zero without two
/// steps on each side.
double chanceChange(const std::vector<double>& before, const std::vector<double>& after, double probability);
/// A change that comes only in some steps widens the scatter that it is held against, and so hides from chanceChange.
/// This counts the steps of the longer side that lie far beyond all of the other's, and by at least that share of its
/// mean. Zero if any step is shorter than the other side's, or if that side has too few to have shown such a step.
int stepsFarBeyond(const std::vector<double>& before, const std::vector<double>& after, double leastShare);
/// One such step may be an accident.
inline constexpr int recurringSteps = 2;
std::vector<double> stepsOf(const Trace& trace, const RowList& rows, double StepShare::* amount);
double meanOfSteps(const std::vector<double>& values);

/// How much idle time may differ between two runs of one program, because its host is not as fast each time.
double idleDriftOf(const ProfileDiff& diff);

/// `sensitivity` is 1 at first, and greater where the GPU's time is known to have changed.
std::vector<ProfileCause> findCauses(const ProfileDiff& diff, const std::vector<RowGroup>& groups, double sensitivity);

} // namespace nightjar::tracing
