#pragma once

#include "models/domain/enum_names.h"
#include "models/domain/parity_report.h"

namespace nightjar {

enum class ParityVerdict { Pass, Fail, Inconclusive };
template <>
struct EnumNames<ParityVerdict> {
    static constexpr std::array names{"pass", "fail", "inconclusive"};
};

struct ParityJudgement {
    ParityVerdict verdict = ParityVerdict::Inconclusive;
    QString reason;
    QStringList varyingPoints; ///< in model order, without the control
    QStringList warnings;
};

/// Works the verdict out from the counts. The report's own `passed` ignores the control, so it is not trusted.
ParityJudgement judgeParity(const ParityReport& report);

/// What one of a report's flags says, in a sentence.
QString meaningOfFlag(const QString& name);

} // namespace nightjar
