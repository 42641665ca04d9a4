#pragma once

#include "models/core/metric.h"

#include <QByteArray>
#include <QHash>

#include <map>

namespace SQLite {
class Database;
}

namespace nightjar {

/// A result's values as one blob of (metric id, value) pairs, which writes and loads faster than a row for each.
class MeasurementPacker {
public:
    explicit MeasurementPacker(SQLite::Database& database);

    /// These add new metrics to the database.
    quint32 idOf(const Metric& metric);
    QByteArray pack(const Measurements& measurements);
    /// Nothing for a row without samples.
    static std::optional<QByteArray> packSamples(const Measurements& measurements);

    const Metric& metricWithId(quint32 id) const;
    Measurements unpack(QByteArrayView values, QByteArrayView samples);

    /// Call after a rollback, which may have taken metrics away.
    void reloadMetrics();

private:
    SQLite::Database& m_database;
    QHash<const Metric*, quint32> m_ids;
    QHash<quint32, const Metric*> m_metrics;
    std::map<std::vector<quint32>, MetricList> m_lists;
    std::vector<quint32> m_unpackedIds; ///< kept for its capacity
};

} // namespace nightjar
