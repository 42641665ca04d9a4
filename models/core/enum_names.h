#pragma once

#include <QString>

#include <array>
#include <optional>

namespace nightjar {

/// Specialise with `static constexpr std::array names`, in the order of the enumerators. The names are the ones in
/// files, in the database and in JSON output, so they never change.
template <typename Enum>
struct EnumNames;

template <typename Enum>
QString nameOf(Enum value) {
    return QString::fromLatin1(EnumNames<Enum>::names.at(static_cast<std::size_t>(value)));
}

/// Ignores case and surrounding space.
template <typename Enum>
std::optional<Enum> fromName(QStringView name) {
    const auto& names = EnumNames<Enum>::names;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (name.trimmed().compare(QLatin1String(names[i]), Qt::CaseInsensitive) == 0)
            return static_cast<Enum>(i);
    }
    return std::nullopt;
}

} // namespace nightjar
