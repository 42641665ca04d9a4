#pragma once

#include "models/core/artifact.h"

namespace nightjar {

/// What an artifact's evidence shows.
struct Assessment {
    std::optional<ArtifactVerdict> verdict{}; ///< none for a kind that we do not interpret and that states none
    QString reason{};                         ///< one sentence
    QStringList failing{};                    ///< the points or cases that fail, in order
    QStringList gaps{};                       ///< what is missing from the evidence
    QStringList warnings{};
    QStringList notes{}; ///< what a reader might take for a fault, or might overrate

    QString diagnosis{}; ///< for a diff, the word that says more than its verdict

    /// "fail", "rounding"; empty without a verdict.
    QString word() const;
    /// "Fail. 2 points gave different bits ..."
    QString text() const;
};

Assessment assess(const Artifact& artifact);

} // namespace nightjar
