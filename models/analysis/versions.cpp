#include "models/analysis/versions.h"

#include <algorithm>

namespace nightjar {
namespace {

/// Calls `visit` with the index of each build whose properties may differ from those of the one before.
template <typename Visit>
void forEachNewStack(const BuildList& builds, const Visit& visit) {
    for (int index = 0; index < std::ssize(builds); ++index) {
        if (index == 0 || builds[index]->properties != builds[index - 1]->properties)
            visit(index, builds[index]->properties);
    }
}

QMap<QString, int> changeCounts(const BuildList& builds) {
    QMap<QString, int> counts;
    Properties known;
    forEachNewStack(builds, [&](int, const Properties& properties) {
        for (const auto& [key, value] : properties.asKeyValueRange())
            counts[key] += known.value(key, value) != value ? 1 : 0;
        known.insert(properties);
    });
    return counts;
}

Properties withKeys(Properties properties, const QStringList& keys) {
    properties.removeIf([&](Properties::iterator property) { return !keys.contains(property.key()); });
    return properties;
}

/// A minor property is named only where nothing else explains a new span.
QStringList tellingKeys(const std::vector<StackSpan>& spans) {
    QStringList keys;
    for (std::size_t i = 1; i < spans.size(); ++i) {
        QStringList all;
        QStringList major;
        for (const PropertyChange& change : propertyChanges(spans[i - 1].stack, spans[i].stack)) {
            all << change.key;
            if (!isMinorProperty(change.key))
                major << change.key;
        }
        keys << (major.isEmpty() ? all : major);
    }
    return inUsualOrder(keys);
}

} // namespace

QStringList propertyKeys(const BuildList& builds) {
    return inUsualOrder(changeCounts(builds).keys());
}

QStringList steadyPropertyKeys(const BuildList& builds) {
    constexpr int fewestToTell = 4;
    QMap<QString, int> counts = changeCounts(builds);
    counts.removeIf([&](QMap<QString, int>::iterator count) {
        return *count >= fewestToTell && *count > std::ssize(builds) / 2 && !isLeadingProperty(count.key());
    });
    return inUsualOrder(counts.keys());
}

std::vector<VersionGroup> groupByVersion(const BuildList& builds, const QString& key) {
    QHash<QString, BuildList> ofVersions;
    const Build* previous = nullptr;
    QString version;
    for (const Build* build : builds) {
        if (const Build* before = std::exchange(previous, build);
            before == nullptr || before->properties != build->properties)
            version = versionIn(build->properties, key);
        if (!version.isEmpty())
            ofVersions[version].push_back(build);
    }
    std::vector<VersionGroup> groups;
    for (const auto& [name, members] : ofVersions.asKeyValueRange())
        groups.push_back({name, std::move(members)});
    std::ranges::sort(groups, versionLess, &VersionGroup::version);
    return groups;
}

QStringList StackSpan::labels() const {
    const QString key = stack.contains(tellingKey) ? tellingKey : inUsualOrder(stack.keys()).value(0);
    const QString version = versionIn(stack, key);
    return {propertiesText(stack), propertyLabel(key) + ' ' + version, version, version.section('.', 0, 1)};
}

std::vector<StackSpan> stackSpans(const BuildList& builds) {
    const QStringList steady = steadyPropertyKeys(builds);
    std::vector<StackSpan> spans;
    bool isOpen = false;
    const auto extendTo = [&](int last) {
        if (isOpen)
            spans.back().last = last;
    };
    forEachNewStack(builds, [&](int index, const Properties& properties) {
        extendTo(index - 1);
        const Properties stack = withKeys(properties, steady);
        isOpen = !stack.isEmpty();
        if (isOpen && (spans.empty() || !propertyChanges(spans.back().stack, stack).empty()))
            spans.push_back({index, index});
        if (isOpen)
            spans.back().stack.insert(stack);
    });
    extendTo(static_cast<int>(builds.size()) - 1);

    const QStringList telling = tellingKeys(spans);
    QStringList shown = telling;
    std::ranges::copy_if(steady, std::back_inserter(shown), isLeadingProperty);
    for (StackSpan& span : spans) {
        const Properties named = withKeys(span.stack, shown);
        span.stack = named.isEmpty() ? withKeys(span.stack, inUsualOrder(span.stack.keys()).first(1)) : named;
        span.tellingKey = telling.value(0);
    }
    return spans;
}

} // namespace nightjar
