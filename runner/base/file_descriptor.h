#pragma once

#include <unistd.h>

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

} // namespace nightjar::runner
