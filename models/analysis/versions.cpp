#include "models/analysis/versions.h"

#include "models/core/wording.h"

#include <algorithm>

namespace nightjar {

QString axisName(VersionAxis axis) {
    return axis == VersionAxis::Rocm ? "ROCm" : "torch";
}

QString versionOf(const Build& build, VersionAxis axis) {
    return axis == VersionAxis::Rocm ? build.stack.rocm : releaseOf(build.stack.torch);
}

std::vector<VersionGroup> groupByVersion(const BuildList& builds, VersionAxis axis) {
    std::vector<VersionGroup> groups;
    for (const Build* build : builds) {
        const QString version = versionOf(*build, axis);
        if (version.isEmpty())
            continue;
        // From the newest, which a build mostly belongs to.
        if (const auto group = std::ranges::find(groups.rbegin(), groups.rend(), version, &VersionGroup::version);
            group != groups.rend())
            group->builds.push_back(build);
        else
            groups.push_back({version, {build}});
    }
    std::ranges::sort(groups, versionLess, &VersionGroup::version);
    return groups;
}

std::vector<StackSpan> stackSpans(const BuildList& builds) {
    std::vector<StackSpan> spans;
    for (int index = 0; index < std::ssize(builds); ++index) {
        const Stack& stack = builds[index]->stack;
        if (stack.rocm.isEmpty() && stack.torch.isEmpty())
            continue;
        // A span's stack has only these two parts, so no other can differ from it.
        const auto versions = [&] { return Stack{stack.rocm, stack.torch, {}, {}}; };
        const auto hasBoth = [](const Stack& of) { return !of.rocm.isEmpty() && !of.torch.isEmpty(); };
        if (spans.empty() || !stackChanges(spans.back().stack, stack).empty())
            spans.push_back({index, index, versions()});
        StackSpan& span = spans.back();
        span.last = index;
        if (!hasBoth(span.stack) && hasBoth(stack))
            span.stack = versions();
    }
    return spans;
}

const std::vector<StackPart>& stackParts() {
    static const std::vector<StackPart> parts{{"rocm", "ROCm", &Stack::rocm},
                                              {"torch", "torch", &Stack::torch},
                                              {"hip", "HIP", &Stack::hip},
                                              {"base_image", "image", &Stack::baseImage}};
    return parts;
}

std::vector<StackChange> stackChanges(const Stack& before, const Stack& after) {
    std::vector<StackChange> changes;
    for (const StackPart& part : stackParts()) {
        const QString& from = before.*part.member;
        const QString& to = after.*part.member;
        if (!from.isEmpty() && !to.isEmpty() && from != to)
            changes.push_back({part, from, to});
    }
    return changes;
}

} // namespace nightjar
