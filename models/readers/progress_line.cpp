#include "models/readers/progress_line.h"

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

} // namespace nightjar
