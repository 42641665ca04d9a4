#include "runner/tensors/mapped_file.h"

#include "runner/base/file_descriptor.h"
#include "runner/tensors/tensor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace nightjar::runner {

MappedFile::MappedFile(const std::string& path) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (file.get() < 0 || ::fstat(file.get(), &status) != 0)
        throw TensorError("it cannot be opened: " + std::generic_category().message(errno));
    if (!S_ISREG(status.st_mode))
        throw TensorError("it is a folder, pipe or device, and not a file");
    m_size = static_cast<std::size_t>(status.st_size);
    if (m_size == 0)
        return;
    m_start = ::mmap(nullptr, m_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (m_start == MAP_FAILED)
        throw std::system_error(errno, std::generic_category(), "cannot map " + path);
}

MappedFile::~MappedFile() {
    if (m_size > 0)
        ::munmap(m_start, m_size);
}

} // namespace nightjar::runner
