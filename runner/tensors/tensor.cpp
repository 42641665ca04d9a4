#include "runner/tensors/tensor.h"

#include "runner/base/files.h"
#include "runner/tensors/stored_tensor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <numeric>
#include <span>
#include <string>
#include <system_error>

namespace nightjar::runner {
namespace {

/// A file mapped for reading, so that one tensor of a checkpoint costs only its own size. Throws TensorError.
class MappedFile {
public:
    explicit MappedFile(const std::string& path);
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    std::span<const std::byte> content() const { return {static_cast<const std::byte*>(m_start), m_size}; }

private:
    void* m_start = nullptr;
    std::size_t m_size = 0;
};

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

} // namespace

MatrixView Tensor::as_matrix() const {
    if (shape.empty())
        return {data.data(), dtype, 1, 1};
    const std::size_t rows = std::accumulate(shape.begin(), shape.end() - 1, std::size_t{1}, std::multiplies());
    return {data.data(), dtype, rows, shape.back()};
}

std::string shape_text(const TensorShape& shape) {
    return fmt::format("[{}]", fmt::join(shape, ", "));
}

Tensor parse_tensor(std::span<const std::byte> content, const TensorChoice& choice) {
    const std::string_view bytes(reinterpret_cast<const char*>(content.data()), content.size());
    if (bytes.starts_with(npy_magic))
        return unpack(locate_in_npy(bytes, choice));
    if (looks_like_safetensors(bytes))
        return unpack(locate_in_safetensors(bytes, choice));
    if (bytes.starts_with("PK\x03\x04"))
        throw TensorError("it is a zip archive, as .npz and .pt files are; save the tensor as .npy or .safetensors");
    throw TensorError(bytes.empty() ? "it is empty" : "it is neither a .npy nor a .safetensors file");
}

std::string path_of_source(const std::string& source) {
    // Both parts may hold colons, so the longest path that exists wins.
    std::error_code ignored;
    for (std::size_t end = source.size(); end != std::string::npos && end > 0; end = source.rfind(':', end - 1)) {
        if (std::filesystem::exists(source.substr(0, end), ignored))
            return source.substr(0, end);
    }
    return source;
}

Tensor load_tensor(const std::string& source, TensorChoice choice) {
    const std::string path = path_of_source(source);
    const bool named = path.size() < source.size();
    if (named)
        choice.name = source.substr(path.size() + 1);
    try {
        Tensor tensor = parse_tensor(MappedFile(path).content(), choice);
        if (named && tensor.name != choice.name)
            throw TensorError("a .npy file holds one tensor, which has no name");
        return tensor;
    } catch (const TensorError& error) {
        throw TensorError(fmt::format("{}: {}", source, error.what()));
    }
}

} // namespace nightjar::runner
