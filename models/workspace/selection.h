#pragma once

#include <QString>

namespace nightjar {

/// What the user last pointed at, on whichever page: a build, a cell of a build, or a parity report.
struct Selection {
    qint64 buildId = 0;
    QString cell{};
    qint64 parityReportId = 0;

    bool operator==(const Selection&) const = default;
};

} // namespace nightjar
