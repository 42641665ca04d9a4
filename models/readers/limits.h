#pragma once

#include <QtGlobal>

// What is refused, so that no input can take all of the memory or of the user's day.
namespace nightjar::limits {

inline constexpr qint64 fileBytes = 1LL << 30;
inline constexpr qint64 documentBytes = 1LL << 28; ///< one night, which is parsed whole
inline constexpr qint64 expandedBytes = 1LL << 32;
inline constexpr int archiveNesting = 4;          ///< a .tar.gz counts twice
inline constexpr qsizetype nameCharacters = 4096; ///< of a cell in a result file
inline constexpr qsizetype tableColumns = 4096;
inline constexpr qsizetype tableFields = 10'000'000;
inline constexpr const char* fileTooLarge = "larger than the limit of 1 GiB";

} // namespace nightjar::limits
