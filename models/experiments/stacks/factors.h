#pragma once

#include "models/analysis/findings/finding.h"
#include "models/core/history.h"

// What changed between a finding's last good and first bad build, and what each change does by itself.
namespace nightjar {

enum class Effect { Causes, NoEffectHere, Unclear, Untested };
template <>
struct EnumNames<Effect> {
    static constexpr std::array names{"causes", "no_effect_here", "unclear", "untested"};
};

inline const QString commitFactor = QStringLiteral("commit");

struct Factor {
    QString name; ///< "commit", or a property's key
    QString before;
    QString after;
    Effect effect = Effect::Untested;
    QString detail{}; ///< what was seen, or why it cannot be tested

    /// "ROCm"
    QString label() const { return propertyLabel(name); }
    /// "2.10.0 → 2.13.0"
    QString changeText() const;
    /// "no effect here"
    QString effectText() const;
    /// As it is stored, among a reproduction's differences.
    QString line() const;
};

/// All untested.
std::vector<Factor> factorsBetween(const Build& good, const Build& bad);
/// Nothing for any other text than a factor's line.
std::optional<Factor> factorOfLine(const QString& line);
std::vector<Factor> factorsOf(const Reproduction& run);

/// It is also what marks a stored reproduction as one of this finding's factors.
QStringList stacksCommand(const QString& findingId);
/// Its id; empty for any other run.
QString findingOfFactors(const Reproduction& run);
/// Whether torch was found to cause it, so that its versions can be searched next.
bool blamesTorch(const Reproduction& run);
/// The newest, or null.
const Reproduction* factorRunOf(const History& history, const Finding& finding);

} // namespace nightjar
