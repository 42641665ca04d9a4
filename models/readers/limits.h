#pragma once

#include <QtGlobal>

// What is refused, so that no input can take all of the memory or of the user's day.
namespace nightjar::limits {

inline constexpr qint64 fileBytes = 1LL << 30;
inline constexpr qint64 documentBytes = 1LL << 28; ///< one night, which is parsed whole
inline constexpr qint64 expandedBytes = 1LL << 32;
inline constexpr int archiveNesting = 4; ///< a .tar.gz counts twice
inline constexpr const char* fileTooLarge = "larger than the limit of 1 GiB";

} // namespace nightjar::limits
