#pragma once

#include <QByteArrayView>
#include <QString>

namespace nightjar {

/// Where a run stands, as the runner's progress lines have told it so far.
struct RunProgress {
    QString device;
    QString stage;
    int done = 0;
    int total = 0; ///< 0 when unknown
};

/// Returns false, and changes nothing, for a line that is no progress line: libraries print to standard output too.
bool applyProgressLine(QByteArrayView line, RunProgress& progress);

} // namespace nightjar
