#include "runner/base/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

namespace nightjar::runner {
namespace {

/// A new file beside the target, removed again unless it is committed.
class DraftFile {
public:
    explicit DraftFile(const std::string& path) : m_name(path) {
        std::error_code error;
        m_target = std::filesystem::weakly_canonical(path, error); // Write through a link, not over it.
        if (error)
            throw std::system_error(error, "cannot write " + path);
        // Renaming onto a device such as /dev/null would replace it.
        if (!m_target.has_filename() || (exists(m_target) && !is_regular_file(m_target)))
            throw std::runtime_error("cannot write " + path + ": it is not a regular file");
        m_draft = m_target.string() + "." + std::to_string(::getpid()) + ".tmp";
        m_file = std::fopen(m_draft.c_str(), "wbx");
        if (m_file == nullptr)
            fail();
    }
    DraftFile(const DraftFile&) = delete;
    DraftFile& operator=(const DraftFile&) = delete;
    ~DraftFile() {
        std::fclose(m_file);
        ::unlink(m_draft.c_str());
    }

    void commit(std::string_view content) {
        if (std::fwrite(content.data(), 1, content.size(), m_file) != content.size() || std::fflush(m_file) != 0 ||
            ::fsync(::fileno(m_file)) != 0 || std::rename(m_draft.c_str(), m_target.c_str()) != 0)
            fail();
    }

private:
    [[noreturn]] void fail() const {
        const int cause = errno;
        throw std::system_error(cause, std::generic_category(), "cannot write " + m_name);
    }

    std::string m_name;
    std::filesystem::path m_target;
    std::string m_draft;
    std::FILE* m_file = nullptr;
};

} // namespace

void write_atomically(const std::string& path, std::string_view content) {
    DraftFile(path).commit(content);
}

void require_writable(const std::string& path) {
    const DraftFile attempt(path);
}

} // namespace nightjar::runner
