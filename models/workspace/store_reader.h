#pragma once

#include "models/findings/analysis.h"

#include <functional>

namespace nightjar {

/// Reads and analyses a database again and again, doing only what has changed. For one thread at a time.
class StoreReader {
public:
    /// Is given what there is to show of a long history before its findings: its newest nights, then all of them.
    using Preview = std::function<void(const HistoryPtr&)>;

    /// These throw nightjar::Error.
    AnalysisPtr read(const QString& databasePath, const Preview& preview = {});
    bool isOutdated(const QString& databasePath) const;

private:
    QString m_path;
    AnalysisPtr m_last = std::make_shared<Analysis>();
    qint64 m_generation = 0; ///< also of a store that then failed to load, so that the failure is told once
};

} // namespace nightjar
