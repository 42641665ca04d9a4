#pragma once

#include "models/analysis/findings/finding.h"

#include <array>

namespace nightjar {

/// Notices when a cell's timings are those of an earlier night, to more digits than chance allows: a job that
/// publishes an old result file when it has made no new one.
class CopyWatch {
public:
    /// Takes the cell's rows in order. True if this one is a copy.
    bool isCopy(const Build& build, const Result& row);
    std::vector<Change> takeChanges();

private:
    struct Seen {
        std::size_t hash = 0;
        const Build* build = nullptr;
    };
    static constexpr std::size_t remembered = 32;

    std::array<Seen, remembered> m_recent{};
    std::size_t m_freshCount = 0;
    const Build* m_previous = nullptr;
    bool m_repeatsByNature = false;

    // Of the copies in a row so far.
    const Build* m_original = nullptr;
    Episode m_episode;
    int m_unlikelyDigits = 0;
    bool m_isReported = false;

    std::vector<Change> m_changes;
};

} // namespace nightjar
