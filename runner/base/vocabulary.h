#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace nightjar::runner {

/// In order of preference.
enum class Backend { cuda, hip, cpu };
enum class Scale { small, full };
enum class Injection { bitflip, nan, slow, hang, crash };
enum class Verdict { pass, fail, skip };
enum class Fault { non_finite, corruption, divergence, crash, hang, out_of_memory, no_device, error };

/// The words used on the command line and in reports, in the order of the enumerators.
constexpr auto names_of(Backend) {
    return std::to_array<std::string_view>({"cuda", "hip", "cpu"});
}
constexpr auto names_of(Scale) {
    return std::to_array<std::string_view>({"small", "full"});
}
constexpr auto names_of(Injection) {
    return std::to_array<std::string_view>({"bitflip", "nan", "slow", "hang", "crash"});
}
constexpr auto names_of(Verdict) {
    return std::to_array<std::string_view>({"pass", "fail", "skip"});
}
constexpr auto names_of(Fault) {
    return std::to_array<std::string_view>(
        {"non_finite", "corruption", "divergence", "crash", "hang", "out_of_memory", "no_device", "error"});
}

template <typename Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
    return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
    const auto names = names_of(Enum{});
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i] == name)
            return static_cast<Enum>(i);
    }
    return std::nullopt;
}

constexpr std::string_view vendor_of(Backend backend) {
    return std::to_array<std::string_view>({"nvidia", "amd", "cpu"}).at(static_cast<std::size_t>(backend));
}

} // namespace nightjar::runner
