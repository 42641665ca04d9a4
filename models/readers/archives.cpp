#include "models/readers/archives.h"

#include "models/readers/limits.h"

#include <QDir>

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

namespace nightjar {
namespace {

class GzipStream final : public ExpandedStream {
public:
    GzipStream(QIODevice& compressed, Expansion& expansion) : ExpandedStream(expansion), m_compressed(compressed) {
        constexpr int withGzipHeader = 16;
        if (inflateInit2(&m_zlib, MAX_WBITS + withGzipHeader) != Z_OK)
            throw std::bad_alloc();
    }
    ~GzipStream() override { inflateEnd(&m_zlib); }

private:
    qint64 expand(char* data, qint64 room) override {
        constexpr qint64 chunkBytes = 1 << 16;
        const auto offered = static_cast<uInt>(std::min(room, 16 * chunkBytes));
        m_zlib.next_out = reinterpret_cast<Bytef*>(data);
        m_zlib.avail_out = offered;
        while (m_zlib.avail_out == offered) {
            if (m_zlib.avail_in == 0) {
                m_chunk = m_compressed.read(chunkBytes);
                m_zlib.next_in = reinterpret_cast<Bytef*>(m_chunk.data());
                m_zlib.avail_in = static_cast<uInt>(m_chunk.size());
            }
            // Members may follow each other, and tapes pad the last with zeros.
            if (m_betweenMembers && (m_zlib.avail_in == 0 || *m_zlib.next_in == 0))
                return 0;
            const int status = inflate(&m_zlib, Z_NO_FLUSH);
            m_betweenMembers = status == Z_STREAM_END;
            if (m_betweenMembers)
                inflateReset(&m_zlib);
            else if (status == Z_BUF_ERROR)
                throw ArchiveError("the gzip data ends early; the file may be cut short");
            else if (status != Z_OK)
                throw ArchiveError(QString("the gzip data is damaged: ") + m_zlib.msg);
        }
        return offered - m_zlib.avail_out;
    }

    QIODevice& m_compressed;
    QByteArray m_chunk;
    z_stream m_zlib{};
    bool m_betweenMembers = false;
};

class OpenArchive {
public:
    explicit OpenArchive(QIODevice& input) : m_input(input), m_archive(archive_read_new(), archive_read_free) {
        archive_read_support_format_zip(get());
        archive_read_support_format_tar(get());
        archive_read_set_read_callback(get(), read);
        if (!input.isSequential())
            archive_read_set_seek_callback(get(), seek);
        archive_read_set_callback_data(get(), this);
        if (archive_read_open1(get()) != ARCHIVE_OK)
            fail();
    }

    archive* get() const { return m_archive.get(); }

    std::optional<ArchiveMember> next() const {
        archive_entry* entry = nullptr;
        const int status = archive_read_next_header(get(), &entry);
        if (status == ARCHIVE_EOF)
            return std::nullopt;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) // a warning is about a name's encoding
            fail();
        using Type = ArchiveMember::Type;
        constexpr std::int64_t latestSecond = 1LL << 37;
        const auto type = archive_entry_filetype(entry);
        const char* name = archive_entry_pathname_utf8(entry);
        return ArchiveMember{
            QDir::cleanPath(QString::fromUtf8(name != nullptr ? name : archive_entry_pathname(entry))),
            type == AE_IFREG && archive_entry_hardlink(entry) == nullptr ? Type::File
            : type == AE_IFDIR                                           ? Type::Folder
                                                                         : Type::Other,
            std::clamp<qint64>(archive_entry_size(entry), 0, limits::expandedBytes + 1),
            Timestamp(std::chrono::seconds(std::clamp<std::int64_t>(archive_entry_mtime(entry), 0, latestSecond)))};
    }

    [[noreturn]] void fail() const {
        throw ArchiveError("the archive is damaged or cut short: " +
                           QString::fromUtf8(archive_error_string(get())).trimmed());
    }

private:
    static la_ssize_t read(archive*, void* self, const void** buffer) {
        auto& own = *static_cast<OpenArchive*>(self);
        *buffer = own.m_block.constData();
        return own.m_input.read(own.m_block.data(), own.m_block.size());
    }

    static la_int64_t seek(archive*, void* self, la_int64_t offset, int whence) {
        QIODevice& input = static_cast<OpenArchive*>(self)->m_input;
        const qint64 origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? input.pos() : input.size();
        const bool isInside = offset >= -origin && offset <= input.size() - origin;
        return isInside && input.seek(origin + offset) ? input.pos() : ARCHIVE_FATAL;
    }

    QIODevice& m_input;
    QByteArray m_block = QByteArray(1 << 16, '\0');
    std::unique_ptr<archive, decltype(&archive_read_free)> m_archive;
};

class MemberStream final : public ExpandedStream {
public:
    MemberStream(const OpenArchive& archive, Expansion& expansion) : ExpandedStream(expansion), m_archive(archive) {}

private:
    qint64 expand(char* data, qint64 room) override {
        const la_ssize_t bytes = archive_read_data(m_archive.get(), data, static_cast<std::size_t>(room));
        if (bytes < 0)
            m_archive.fail();
        return bytes;
    }

    const OpenArchive& m_archive;
};

/// A zip's directory gives all sizes at once, so that a bomb is refused before any of it is expanded.
void refuseIfTooLarge(QIODevice& input, Expansion expansion) {
    const OpenArchive archive(input);
    while (const auto member = archive.next()) {
        expansion.declaredBytes += member->bytes;
        expansion.check();
    }
}

} // namespace

void Expansion::check() const {
    if (!fault.isEmpty())
        throw ArchiveError(fault);
    if (std::max(declaredBytes, actualBytes) > limits::expandedBytes)
        throw ArchiveError("the archive expands past the limit of 4 GiB");
}

void ExpandedStream::drain() {
    constexpr qint64 chunkBytes = 1 << 18;
    while (!read(chunkBytes).isEmpty()) {
    }
    m_expansion.check();
}

qint64 ExpandedStream::readData(char* data, qint64 room) {
    try {
        // Filled to the brim, since readers judge a stream by its first block.
        qint64 total = 0;
        for (qint64 bytes = 1; bytes > 0 && total < room; total += bytes) {
            m_expansion.check();
            bytes = expand(data + total, room - total);
            m_expansion.actualBytes += bytes;
        }
        return total;
    } catch (const ArchiveError& error) {
        if (m_expansion.fault.isEmpty())
            m_expansion.fault = error.message();
        return -1;
    }
}

bool beginsLikeGzip(const QByteArray& head) {
    return head.startsWith("\x1F\x8B");
}

std::unique_ptr<ExpandedStream> openGzip(QIODevice& compressed, Expansion& expansion) {
    return std::make_unique<GzipStream>(compressed, expansion);
}

bool beginsLikeArchive(const QByteArray& head) {
    constexpr qsizetype tarMagicAt = 257;
    return head.startsWith("PK\x03\x04") || head.startsWith("PK\x05\x06") ||
           (head.mid(tarMagicAt, 5) == "ustar" && head.first(tarMagicAt).contains('\0'));
}

void readArchive(QIODevice& input, Expansion& expansion,
                 const std::function<void(const ArchiveMember&, ExpandedStream&)>& visit) {
    const bool isZip = input.peek(2) == "PK";
    if (isZip && !input.isSequential()) {
        refuseIfTooLarge(input, expansion);
        input.seek(0);
    }
    const OpenArchive archive(input);
    while (const auto member = archive.next()) {
        expansion.declaredBytes += member->bytes;
        expansion.check();
        const qint64 before = expansion.actualBytes;
        MemberStream stream(archive, expansion);
        visit(*member, stream);
        expansion.check();
        // A tar does not compress, so what it gave was counted already as it came in.
        if (!isZip)
            expansion.actualBytes = std::max(before, expansion.actualBytes - member->bytes);
    }
}

} // namespace nightjar
