#pragma once

#include "models/core/artifact.h"

namespace nightjar {

/// Launches that gave a point the same bits.
struct DigestGroup {
    QString label; ///< "A", "B", ...
    QString digest;
    std::vector<const ParityLaunch*> launches{};
};

struct DigestGroups {
    int rank = 0;                      ///< the first on which the point varies most
    std::vector<DigestGroup> groups{}; ///< the largest first; none without rank files

    /// -1 for a launch without a digest.
    int indexOf(const ParityLaunch& launch) const;
};

DigestGroups groupByDigest(const ParitySweep& sweep, const ParityPoint& point);

/// What a launch's files say it ran on, by "commit", "binary", "gpu", "torch" and so on.
QMap<QString, QString> circumstancesOf(const RankFile& file);

/// Why a point's launches fall into their groups, as far as the files show. All is empty for fewer than two groups.
struct Attribution {
    /// "NCCL_ALGO=allreduce:tree and ring-ll-c1": what departs from the largest group. Empty where a repeat differs.
    QString departures;
    /// Which variables separate the groups, what cannot be told apart from them, and what a repeat shows.
    QStringList sentences;
};

Attribution attribute(const DigestGroups& grouped);

} // namespace nightjar
