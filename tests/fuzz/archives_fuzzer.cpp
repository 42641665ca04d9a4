#include "models/readers/archives.h"
#include "models/readers/limits.h"
#include "tests/fuzz/fuzzing.h"

#include <QBuffer>

namespace nightjar::fuzz {
namespace {

void unpack(QIODevice& input, Expansion& expansion, int nesting) {
    const auto descend = [&](ExpandedStream& content) {
        if (nesting + 1 < limits::archiveNesting)
            unpack(content, expansion, nesting + 1);
        content.drain();
    };
    const QByteArray head = input.peek(4096);
    if (beginsLikeGzip(head))
        descend(*openGzip(input, expansion));
    else if (beginsLikeArchive(head))
        readArchive(input, expansion, [&](const ArchiveMember&, ExpandedStream& content) { descend(content); });
}

} // namespace
} // namespace nightjar::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace nightjar;
    QBuffer input;
    input.setData(reinterpret_cast<const char*>(data), static_cast<int>(size));
    input.open(QIODevice::ReadOnly);
    // Most of the limit is spent already, so that a bomb meets it within milliseconds.
    constexpr qint64 spent = limits::expandedBytes - (4 << 20);
    Expansion expansion{spent, spent};
    fuzz::mayRefuse<ArchiveError>([&] { fuzz::unpack(input, expansion, 0); });
    return 0;
}
