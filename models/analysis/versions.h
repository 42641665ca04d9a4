#pragma once

#include "models/core/build.h"

// Builds seen by their toolchain.
namespace nightjar {

enum class VersionAxis { Rocm, Torch };

QString axisName(VersionAxis axis);
/// Empty when unknown. For torch it is the release, without the ROCm build that it was made for.
QString versionOf(const Build& build, VersionAxis axis);

struct VersionGroup {
    QString version;
    BuildList builds;
};

/// In version order. Builds that do not state the version are left out.
std::vector<VersionGroup> groupByVersion(const BuildList& builds, VersionAxis axis);

/// Consecutive builds on one ROCm and torch, as indices into the list.
struct StackSpan {
    int first = 0;
    int last = 0;
    Stack stack;
};

/// A build without versions neither starts nor ends a span.
std::vector<StackSpan> stackSpans(const BuildList& builds);

struct StackPart {
    QString key;   ///< as in reports
    QString label; ///< as people write it
    QString Stack::* member = nullptr;
};

const std::vector<StackPart>& stackParts();

struct StackChange {
    StackPart part;
    QString before;
    QString after;
};

/// An unknown version is not a change.
std::vector<StackChange> stackChanges(const Stack& before, const Stack& after);

} // namespace nightjar
