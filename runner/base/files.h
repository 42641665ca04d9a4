#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

namespace nightjar::runner {

class FileDescriptor {
public:
    explicit FileDescriptor(int descriptor = -1) : m_descriptor(descriptor) {}
    FileDescriptor(const FileDescriptor&) = delete;
    FileDescriptor& operator=(const FileDescriptor&) = delete;
    ~FileDescriptor() { reset(); }

    int get() const { return m_descriptor; }
    bool is_open() const { return m_descriptor >= 0; }

    void reset(int descriptor = -1) {
        if (const int old = std::exchange(m_descriptor, descriptor); old >= 0)
            ::close(old);
    }

private:
    int m_descriptor;
};

/// A reader sees the old file or the whole new one, never a part. Throws, naming the path and the cause.
void write_atomically(const std::string& path, std::string_view content);

/// Throws what `write_atomically` would, short of a full disk, and leaves nothing behind.
void require_writable(const std::string& path);

} // namespace nightjar::runner
