#pragma once

#include <string>
#include <string_view>

namespace nightjar::runner {

/// A reader sees the old file or the whole new one, never a part. Throws, naming the path and the cause.
void write_atomically(const std::string& path, std::string_view content);

/// Throws what `write_atomically` would, short of a full disk, and leaves nothing behind.
void require_writable(const std::string& path);

} // namespace nightjar::runner
