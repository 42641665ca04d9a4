#pragma once

#include "runner/diff/diagnosis.h"

namespace nightjar::runner {

inline constexpr std::array both_sides{Side::first, Side::second};

template <typename Value>
struct PerSide {
    Value first;
    Value second;

    Value& operator[](Side side) { return side == Side::first ? first : second; }
    const Value& operator[](Side side) const { return side == Side::first ? first : second; }
};

inline const NamedOutput& output_of(const OutputPair& outputs, Side side) {
    return side == Side::first ? outputs.first : outputs.second;
}

inline const Arithmetic& arithmetic_of(const DeclaredProduct& product, Side side) {
    return side == Side::first ? product.first_arithmetic : product.second_arithmetic;
}

inline std::optional<Suspect> suspect_among(bool first, bool second) {
    if (first)
        return second ? Suspect::both : Suspect::first;
    return second ? std::optional(Suspect::second) : std::nullopt;
}

/// For sentences, where a name alone could be taken for an ordinary word.
inline std::string quoted_name(const OutputPair& outputs, Side side) {
    return '"' + output_of(outputs, side).name + '"';
}

} // namespace nightjar::runner
