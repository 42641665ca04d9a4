#pragma once

#include "models/domain/enum_names.h"

namespace nightjar {

enum class Verdict { Pass, Fail, Record, Skip };
template <>
struct EnumNames<Verdict> {
    static constexpr std::array names{"pass", "fail", "record", "skip"};
};
inline constexpr std::array allVerdicts{Verdict::Pass, Verdict::Fail, Verdict::Record, Verdict::Skip};

enum class BuildStatus { Passing, Failing, Partial, Recording, Broken };
template <>
struct EnumNames<BuildStatus> {
    static constexpr std::array names{"passing", "failing", "partial", "recording", "broken"};
};

class VerdictCounts {
public:
    int operator[](Verdict verdict) const { return m_counts.at(static_cast<std::size_t>(verdict)); }
    void add(Verdict verdict, int count = 1) { m_counts.at(static_cast<std::size_t>(verdict)) += count; }

    int total() const;
    /// pass / (pass + fail). Records and skips are ungraded, so without either there is no rate.
    std::optional<double> passRate() const;
    /// "15 pass, 1 fail"
    QString text() const;

private:
    std::array<int, allVerdicts.size()> m_counts{};
};

/// One sentence that explains the term.
QString meaningOf(Verdict verdict);
QString meaningOf(BuildStatus status);

} // namespace nightjar
