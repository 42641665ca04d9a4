#pragma once

#include "models/domain/enum_names.h"
#include "models/domain/kernel_check.h"
#include "models/domain/parity_sweep.h"

#include <variant>

namespace nightjar {

enum class ArtifactVerdict { Pass, Fail, Inconclusive };
template <>
struct EnumNames<ArtifactVerdict> {
    static constexpr std::array names{"pass", "fail", "inconclusive"};
};

/// A file that is found beside sweeps. It is kept and shown, but not interpreted.
struct OtherArtifact {
    QString kind;
    Provenance provenance;
    std::optional<bool> statesPass;
};

using ArtifactContent = std::variant<ParitySweep, KernelCheck, OtherArtifact>;

/// One file's place in an artifact.
struct ArtifactPart {
    static constexpr int noRank = -1;

    QString launch{}; ///< empty for a report, or the only file
    int rank = noRank;
    QString digest{}; ///< of the document; empty for a launch's folder that held none
    qint64 documentId = 0;

    bool hasSamePlace(const ArtifactPart& other) const { return launch == other.launch && rank == other.rank; }
};

/// Evidence that belongs to no nightly build.
struct Artifact {
    qint64 id = 0;
    QString name{}; ///< "A-3fa9c1e"; it never changes
    QString source{};
    Timestamp fileTime{};
    Timestamp time{}; ///< the user's, else the file's
    std::vector<ArtifactPart> parts{};
    ArtifactContent content{};

    const ParitySweep* sweep() const { return std::get_if<ParitySweep>(&content); }
    const KernelCheck* check() const { return std::get_if<KernelCheck>(&content); }
    /// Whether the runner can make another like it, and so whether one that fails is a finding.
    bool isRepeatable() const {
        return sweep() != nullptr || (check() != nullptr && kernelCheckNames().contains(check()->name));
    }
    const Provenance& provenance() const;
    QString kind() const;
    /// "parity sweep", "GEMM check", "tensor diff", or the kind.
    QString noun() const;
    /// The noun, to begin a line with.
    QString title() const;
    /// "NVIDIA B200 · 04db7269"
    QString label() const;
    /// The report's, else the first file's.
    qint64 mainDocumentId() const;
};

using ArtifactList = std::vector<const Artifact*>;

bool looksLikeArtifactName(const QString& text);

} // namespace nightjar
