#include "models/summary/json_reports.h"

namespace nightjar {

Json buildJson(const Build& build) {
    Json counts;
    const VerdictCounts rows = build.rowCounts();
    for (const Verdict verdict : allVerdicts)
        counts[nameOf(verdict).toStdString()] = rows[verdict];
    Json json{{"generated_at", isoText(build.generatedAt)},
              {"lane", build.lane},
              {"status", nameOf(build.status())},
              {"rocm", build.stack.rocm},
              {"torch", build.stack.torch},
              {"hip", build.stack.hip},
              {"head_sha", build.headSha},
              {"counts", counts}};
    if (build.local)
        json["setup"] = build.track().setup;
    return json;
}

} // namespace nightjar
