#include "models/experiments/stacks/factors.h"

#include "models/core/wording.h"

#include <QRegularExpression>

#include <algorithm>
#include <ranges>

namespace nightjar {

QString Factor::changeText() const {
    const auto brief = [&](const QString& value) {
        if (name == commitFactor)
            return value.left(8);
        return abridged(name == "torch" && releaseOf(before) != releaseOf(after) ? releaseOf(value) : value);
    };
    return brief(before) + " → " + brief(after);
}

QString Factor::effectText() const {
    return effect == Effect::Causes ? "causes it" : nameOf(effect).replace('_', ' ');
}

QString Factor::line() const {
    // Imported text must not be able to supply the marks that the line is read by.
    const auto field = [](const QString& text) { return singleLine(text).replace(QChar(u'→'), "->"); };
    return field(name) + " → from " + field(before) + " → to " + field(after) + " → " + nameOf(effect) + ": " +
           singleLine(detail);
}

std::vector<Factor> factorsBetween(const Build& good, const Build& bad) {
    std::vector<Factor> factors;
    for (const PropertyChange& change : propertyChanges(good.properties, bad.properties))
        factors.push_back({change.key, change.before, change.after});
    if (!good.commit.id.isEmpty() && !bad.commit.id.isEmpty() && good.commit.id != bad.commit.id)
        factors.push_back({commitFactor, good.commit.id, bad.commit.id});
    return factors;
}

std::optional<Factor> factorOfLine(const QString& line) {
    static const QRegularExpression form(R"(^([^→]*) → from ([^→]*) → to ([^→]*) → (\w+): ?(.*)$)");
    const QRegularExpressionMatch match = form.match(line);
    const std::optional<Effect> effect = fromName<Effect>(match.captured(4));
    if (!effect)
        return std::nullopt;
    return Factor{match.captured(1), match.captured(2), match.captured(3), *effect, match.captured(5)};
}

std::vector<Factor> factorsOf(const Reproduction& run) {
    std::vector<Factor> factors;
    if (findingOfFactors(run).isEmpty())
        return factors;
    for (const QString& line : run.differences) {
        if (auto factor = factorOfLine(line))
            factors.push_back(std::move(*factor));
    }
    return factors;
}

QStringList stacksCommand(const QString& findingId) {
    return {"nightjar", "reproduce", findingId, "--stacks"};
}

QString findingOfFactors(const Reproduction& run) {
    return run.command == stacksCommand(run.command.value(2)) ? run.command.value(2) : QString();
}

bool blamesTorch(const Reproduction& run) {
    return std::ranges::any_of(factorsOf(run),
                               [](const Factor& one) { return one.name == "torch" && one.effect == Effect::Causes; });
}

const Reproduction* factorRunOf(const History& history, const Finding& finding) {
    for (const Reproduction& run : history.reproductions | std::views::reverse) {
        if (run.targetTime == finding.since() && !factorsOf(run).empty() && finding.answersTo(findingOfFactors(run)))
            return &run;
    }
    return nullptr;
}

} // namespace nightjar
