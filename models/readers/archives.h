#pragma once

#include "models/core/error.h"
#include "models/core/timestamp.h"

#include <QIODevice>

#include <functional>
#include <memory>

namespace nightjar {

/// Nothing that came out of the archive can be trusted.
class ArchiveError : public InputError {
public:
    using InputError::InputError;
};

/// What has come out of one file, archives within it included.
struct Expansion {
    qint64 declaredBytes = 0;
    qint64 actualBytes = 0;
    QString fault{}; ///< the first; it is kept here since an exception cannot pass through a C library

    /// Throws ArchiveError after a fault, or past the limit.
    void check() const;
};

/// A stream that comes out of an archive or a decompressor.
class ExpandedStream : public QIODevice {
public:
    explicit ExpandedStream(Expansion& expansion) : m_expansion(expansion) { QIODevice::open(ReadOnly); }

    bool isSequential() const override { return true; }
    /// Reads to the end, where the checksum is.
    void drain();

protected:
    /// 0 at the end. Throws ArchiveError.
    virtual qint64 expand(char* data, qint64 room) = 0;

private:
    qint64 readData(char* data, qint64 room) final;
    qint64 writeData(const char*, qint64) final { return -1; }

    Expansion& m_expansion;
};

bool beginsLikeGzip(const QByteArray& head);

/// By zlib, because libarchive does not verify gzip's checksum, and a damaged digit would pass for a measurement.
std::unique_ptr<ExpandedStream> openGzip(QIODevice& compressed, Expansion& expansion);

struct ArchiveMember {
    enum class Type { File, Folder, Other };

    QString name;
    Type type = Type::File;
    qint64 bytes = 0; ///< as declared; 0 if it is not
    Timestamp modified{};
};

/// A zip or a tar.
bool beginsLikeArchive(const QByteArray& head);

/// Visits each member in place; nothing is extracted. Throws ArchiveError, and passes on what `visit` throws.
void readArchive(QIODevice& input, Expansion& expansion,
                 const std::function<void(const ArchiveMember&, ExpandedStream&)>& visit);

} // namespace nightjar
