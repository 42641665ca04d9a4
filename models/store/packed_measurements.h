#pragma once

#include "models/core/build.h"

#include <QHash>

#include <map>

namespace SQLite {
class Database;
}

namespace nightjar {

/// A result's metrics as one blob of (name id, value) pairs, which writes and loads faster than a row for each.
class MeasurementPacker {
public:
    explicit MeasurementPacker(SQLite::Database& database);

    /// Adds new names to the database.
    QByteArray pack(const Measurements& measurements);
    Measurements unpack(QByteArrayView blob);
    /// Call after a rollback, which may have taken names away.
    void reloadNames();

private:
    quint32 idOf(const QString& name);

    SQLite::Database& m_database;
    QHash<QString, quint32> m_ids;
    QHash<quint32, QString> m_names;
    std::map<std::vector<quint32>, QStringList> m_nameLists;
    QStringList m_packedNames;
    std::vector<quint32> m_packedIds;
    std::vector<quint32> m_unpackedIds; ///< kept for its capacity
};

} // namespace nightjar
