#pragma once

#include "runner/base/vocabulary.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nightjar::runner::parity {

/// Names with their values. Nothing stands for unset.
using Variables = std::vector<std::pair<std::string, std::optional<std::string>>>;

/// One way to configure the library that carries the collectives.
struct Setting {
    std::string name;
    Variables variables; ///< As the files give them: NCCL's variables, or Open MPI's parameters.
    std::optional<std::string> repeat_of{};
};

/// In the order in which they run, the default first. NCCL and RCCL have the same.
std::vector<Setting> all_settings(Backend backend);

/// Those named, and the twin of a repeat. Names of no setting of this backend choose nothing.
std::vector<Setting> chosen_settings(Backend backend, const std::vector<std::string>& names);

std::optional<Setting> find_setting(Backend backend, std::string_view name);

/// The four variables that the original check records, all unset.
Variables unset_nccl_variables();

/// What a rank must set and unset so that this setting holds, whatever it has inherited.
Variables environment_of(Backend backend, const Setting& setting);

} // namespace nightjar::runner::parity
