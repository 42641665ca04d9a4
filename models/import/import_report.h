#pragma once

#include <QMap>
#include <QStringList>

#include <vector>

namespace nightjar {

struct FileRemark {
    QString path;
    QString reason;
};

/// What an import did. Counts are nights and artifacts.
struct ImportReport {
    int added = 0;
    int revised = 0;
    int unchanged = 0;
    QMap<QString, int> addedNightsPerLane;
    std::vector<FileRemark> ignored;
    std::vector<FileRemark> rejected;
    std::vector<FileRemark> warnings;
    bool cancelled = false;

    /// "Added 34 gate nights and 1 parity report. 2 files ignored."
    QString text() const;
    /// A line for each rejection, warning and ignored file, in that order.
    QStringList remarks() const;
};

} // namespace nightjar
