#include "models/store/packed_measurements.h"

#include "models/store/sql_values.h"

#include <QtEndian>

namespace nightjar {
namespace {

constexpr qsizetype packedPairBytes = sizeof(quint32) + sizeof(double);

} // namespace

MeasurementPacker::MeasurementPacker(SQLite::Database& database) : m_database(database) {
    reloadNames();
}

void MeasurementPacker::reloadNames() {
    m_ids.clear();
    m_names.clear();
    m_nameLists.clear();
    m_packedNames.clear();
    m_packedIds.clear();
    SQLite::Statement query(m_database, "SELECT id, name FROM metric_names");
    while (query.executeStep()) {
        const quint32 id = query.getColumn(0).getUInt();
        m_names.insert(id, sql::text(query.getColumn(1)));
        m_ids.insert(m_names.value(id), id);
    }
}

quint32 MeasurementPacker::idOf(const QString& name) {
    if (const auto known = m_ids.constFind(name); known != m_ids.constEnd())
        return *known;
    SQLite::Statement insert(m_database, "INSERT INTO metric_names (name) VALUES (?)");
    sql::bound(insert, name.toStdString()).exec();
    const auto id = static_cast<quint32>(m_database.getLastInsertRowid());
    m_ids.insert(name, id);
    m_names.insert(id, name);
    return id;
}

QByteArray MeasurementPacker::pack(const Measurements& measurements) {
    QByteArray blob(std::ssize(measurements.values()) * packedPairBytes, Qt::Uninitialized);
    char* pair = blob.data();
    // A row mostly has the metrics of the row before.
    if (measurements.metrics() != m_packedNames) {
        m_packedIds.clear();
        for (const QString& name : measurements.metrics())
            m_packedIds.push_back(idOf(name));
        m_packedNames = measurements.metrics();
    }
    for (std::size_t index = 0; index < m_packedIds.size(); ++index) {
        qToLittleEndian(m_packedIds[index], pair);
        qToLittleEndian(measurements.values()[index], pair + sizeof(quint32));
        pair += packedPairBytes;
    }
    return blob;
}

Measurements MeasurementPacker::unpack(QByteArrayView blob) {
    std::vector<double> values;
    values.reserve(blob.size() / packedPairBytes);
    m_unpackedIds.clear();
    for (; blob.size() >= packedPairBytes; blob = blob.sliced(packedPairBytes)) {
        m_unpackedIds.push_back(qFromLittleEndian<quint32>(blob.data()));
        values.push_back(qFromLittleEndian<double>(blob.data() + sizeof(quint32)));
    }
    const auto [names, isNew] = m_nameLists.try_emplace(m_unpackedIds);
    if (isNew) {
        for (const quint32 id : m_unpackedIds)
            names->second << m_names.value(id);
    }
    return {names->second, std::move(values)};
}

} // namespace nightjar
