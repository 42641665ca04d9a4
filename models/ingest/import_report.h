#pragma once

#include "models/store/result_options.h"
#include "models/store/store_writer.h"

#include <QMap>
#include <QString>
#include <QStringList>

#include <functional>
#include <vector>

namespace nightjar {

struct ImportProgress {
    QString path;
    qint64 bytesDone = 0;
    qint64 bytesTotal = 0; ///< 0 until it is known
};

/// Called on the importing thread. Return false to cancel.
using ImportObserver = std::function<bool(const ImportProgress&)>;

struct ImportCancelled : std::exception {};

/// Throws ImportCancelled if the observer says so.
inline void announceProgress(const ImportObserver& observer, const ImportProgress& progress) {
    if (observer && !observer(progress))
        throw ImportCancelled();
}

struct FileRemark {
    QString path;
    QString reason;
};

/// What the user should know about a build that was just given to the store.
QStringList warningsOf(const StoredBuild& stored, const Build& build);

/// What an import did. Counts are nights and artifacts.
struct ImportReport {
    int added = 0;
    int joined = 0; ///< further shards or files of a build
    int revised = 0;
    int unchanged = 0;
    int attached = 0; ///< new matrix files, which only add to the rows of a night
    QMap<QString, int> addedByNoun;
    QStringList resultLanes;         ///< that result files added to
    std::vector<qint64> artifactIds; ///< of those that the files belong to, new or not
    std::vector<FileRemark> ignored;
    std::vector<FileRemark> rejected;
    std::vector<FileRemark> warnings;
    std::vector<FileRemark> waiting;         ///< a source's files that seem to be still being written
    std::vector<UnassignedTable> unassigned; ///< they are among the rejected or waiting
    bool wasUnreachable = false;             ///< a server or folder, which is among the rejected
    bool cancelled = false;

    void count(StoreEffect effect, const QString& noun);
    void merge(const ImportReport& other);
    bool changedAnything() const { return added + joined + revised + attached > 0; }
    /// "34 gate nights and 1 parity sweep"
    QString additions() const;
    /// "Added 34 gate nights and 1 parity sweep. 2 files ignored."
    QString text() const;
    /// A line for each rejection, warning, waiting and ignored file, in that order.
    QStringList remarks() const;
};

} // namespace nightjar
