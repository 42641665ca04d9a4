#include "models/domain/parity_report.h"

#include <algorithm>

namespace nightjar {

bool ParityPoint::varies() const {
    return std::ranges::any_of(digestsPerRank, [](int digests) { return digests > 1; });
}

bool ParityPoint::isControl() const {
    return name == "o_proj_partials.nccl_all_reduce";
}

std::optional<bool> ParityReport::flag(const QString& name) const {
    const auto found = std::ranges::find(flags, name, &ParityFlag::name);
    return found == flags.end() ? std::nullopt : std::optional(found->value);
}

const ParityPoint* ParityReport::control() const {
    const auto found = std::ranges::find_if(points, &ParityPoint::isControl);
    return found == points.end() ? nullptr : &*found;
}

int ParityReport::rankCount() const {
    return points.empty() ? 0 : static_cast<int>(points.front().digestsPerRank.size());
}

int modelOrder(const QString& point) {
    static const QStringList order{"embedding.forward",
                                   "embedding.weight_grad",
                                   "gdn_layer0.forward",
                                   "gdn_layer0.input_grad",
                                   "attention_layer3.forward",
                                   "attention_layer3.input_grad",
                                   "o_proj_partials.deterministic",
                                   "o_proj_partials.nccl_all_reduce",
                                   "moe_layer0.forward",
                                   "moe_layer0.input_grad",
                                   "logprob.tp4.selected",
                                   "logprob.tp4.lse",
                                   "logprob.tp4.entropy",
                                   "logprob.tp4.logit_grad",
                                   "sampling_logits.gathered",
                                   "logprob.tp1.selected",
                                   "logprob.tp1.lse",
                                   "logprob.tp1.entropy"};
    const auto index = order.indexOf(point);
    return static_cast<int>(index < 0 ? order.size() : index);
}

} // namespace nightjar
