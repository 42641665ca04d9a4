#include "models/analysis/artifacts/assessment.h"
#include "models/core/error.h"
#include "models/readers/aorta/matrix_reader.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/artifacts/artifact_readers.h"
#include "models/readers/artifacts/sweep_assembly.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/readers/look_alikes.h"
#include "tests/fuzz/fuzzing.h"

#include <QBuffer>

namespace nightjar::fuzz {
namespace {

/// The documents of one input, told apart as the importer does it. Its parity files make one sweep.
class Documents {
public:
    void read(const Json& document) {
        contentDigest(document);
        if (isNightlyReport(document))
            readNightlyReport(document);
        else if (isParityReport(document))
            m_report = readParityReport(document);
        else if (isParityRankFile(document))
            add(readRankFile(document));
        else if (isKernelCheck(document))
            m_artifacts.push_back({.content = readKernelCheck(document)});
        else if (const auto other = readOtherArtifact(document))
            m_artifacts.push_back({.content = *other});
        else if (isMatrixFile(document))
            readMatrixFile(document);
        else
            describeUnreadDocument(document);
    }

    /// What was read is stored and assessed on every load, so nothing may be refused here.
    void assessAll() {
        if (m_report || !m_launches.empty())
            m_artifacts.push_back({.content = assembleSweep(m_report, m_launches)});
        for (const Artifact& artifact : m_artifacts)
            assess(artifact).text();
    }

private:
    void add(const RankFile& file) {
        if (m_launches.empty() || m_launches.back().ranks.contains(file.rank))
            m_launches.push_back({file.setting + QString::number(m_launches.size())});
        m_launches.back().ranks.emplace(file.rank, file);
    }

    std::optional<ParitySweep> m_report;
    std::vector<ParityLaunch> m_launches;
    std::vector<Artifact> m_artifacts;
};

void readReports(std::string_view text) {
    QByteArray bytes = QByteArrayView(text).toByteArray();
    beginsLikeReport(bytes);
    checksumListAsJson(bytes);
    QBuffer input(&bytes);
    input.open(QIODevice::ReadOnly);
    Documents documents;
    mayRefuse<InputError>([&] {
        // Small and changing, so that chunks end everywhere.
        JsonSplitter splitter(input, 16 + bytes.size() % 256);
        while (const auto piece = splitter.next())
            mayRefuse<InputError>([&] { documents.read(parseJson(*piece)); });
    });
    documents.assessAll();
}

} // namespace
} // namespace nightjar::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    nightjar::fuzz::readReports(nightjar::fuzz::textOf(data, size));
    return 0;
}
