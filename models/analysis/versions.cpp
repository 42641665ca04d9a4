#include "models/analysis/versions.h"

#include "models/domain/version.h"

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
        const Stack& whole = builds[index]->stack;
        if (!spans.empty() && spans.back().stack.rocm == whole.rocm && spans.back().stack.torch == whole.torch) {
            spans.back().last = index;
            continue;
        }
        const Stack stack{whole.rocm, whole.torch, {}, {}};
        if (stack == Stack{})
            continue;
        if (spans.empty() || !stackChanges(spans.back().stack, stack).empty())
            spans.push_back({index, index, stack});
        StackSpan& span = spans.back();
        span.last = index;
        if (!stack.rocm.isEmpty() && !stack.torch.isEmpty())
            span.stack = stack;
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
