#include "models/experiments/run_record.h"

#include "models/core/error.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_field.h"

#include <algorithm>

namespace nightjar {

bool applyProgressLine(QByteArrayView line, RunProgress& progress) {
    const Json document = Json::parse(line.begin(), line.end(), nullptr, false);
    if (!document.is_object())
        return false;
    try {
        const JsonField root(document);
        const QString event = root["event"].required().text();
        RunProgress updated = progress;
        if (event == "start") {
            updated.device = root["device"].text();
        } else if (event == "progress") {
            updated.stage = root["stage"].text();
            updated.total = root["total"].count().value_or(0);
            updated.done = std::min(root["done"].count().value_or(0), updated.total);
        }
        progress = updated;
        return true;
    } catch (const InputError&) {
        return false;
    }
}

std::optional<Verdict> RunRecord::verdict() const {
    const Result* result = localBuild ? localBuild->find(run.cell) : nullptr;
    return result != nullptr ? std::optional(result->verdict) : std::nullopt;
}

QString RunRecord::stateText() const {
    switch (state) {
    case State::Queued: return "queued";
    case State::Running: return "running";
    case State::Finished: return localArtifact && run.targetArtifactId == 0 ? "finished" : outcomeText(run.outcome);
    case State::Cancelled: return "cancelled";
    case State::Refused:
    case State::CouldNotRun: break;
    }
    return "could not run";
}

} // namespace nightjar
