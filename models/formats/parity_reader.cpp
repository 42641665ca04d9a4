#include "models/formats/parity_reader.h"

#include "models/domain/wording.h"
#include "models/formats/json.h"
#include "models/formats/json_field.h"

#include <algorithm>

namespace nightjar {
namespace {

ParityPoint readPoint(const JsonField& field, const ParityReport& report) {
    ParityPoint point{field.key(), {}};
    const JsonField counts = field["distinct_digests_per_rank"];
    for (const JsonField& count : counts.required().items()) {
        const int digests = count.count().value_or(0);
        if (digests < 1)
            count.failExpecting("a count of at least 1");
        point.digestsPerRank.push_back(digests);
    }
    if (point.digestsPerRank.empty())
        counts.failExpecting("a count for each rank");
    if (!report.points.empty() && std::ssize(point.digestsPerRank) != report.rankCount())
        counts.failExpecting(counted(report.rankCount(), "count") + ", as the points before it have");
    return point;
}

} // namespace

bool isParityReport(const Json& document) {
    return document.contains("kind") && document.at("kind") == parityReportKind.toStdString();
}

ParityReport readParityReport(const Json& document) {
    const JsonField root(document);
    ParityReport report;
    report.commits = root["rl_kernel_commit"].texts();
    report.treeDirty = root["tracked_tree_dirty"].boolean() == true;
    report.environment = root["environment"].textMap();

    const JsonField settings = root["settings"];
    for (const JsonField& setting : settings.required().members())
        report.settings.push_back({setting.key(), setting.textMap()});

    const JsonField points = root["points"];
    for (const JsonField& point : points.required().members())
        report.points.push_back(readPoint(point, report));
    std::ranges::sort(report.points, {},
                      [](const ParityPoint& point) { return std::pair(modelOrder(point.name), point.name); });

    for (const char* name : {"deterministic_points_invariant", "tp4_equals_tp1", "nccl_all_reduce_varies",
                             "entropy_tp4_equals_tp1", "full_logits_match_gathered", "passed"}) {
        if (const auto value = root[name].boolean())
            report.flags.push_back({name, *value});
    }
    return report;
}

} // namespace nightjar
