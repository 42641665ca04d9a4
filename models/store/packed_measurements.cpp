#include "models/store/packed_measurements.h"

#include "models/store/database.h"
#include "models/store/sql_values.h"

#include <QtEndian>

namespace nightjar {
namespace {

constexpr qsizetype packedPairBytes = sizeof(quint32) + sizeof(double);

void writePair(char*& out, quint32 number, double value) {
    qToLittleEndian(number, out);
    qToLittleEndian(value, out + sizeof(quint32));
    out += packedPairBytes;
}

template <typename Visit>
void forEachPair(QByteArrayView blob, const Visit& visit) {
    for (; blob.size() >= packedPairBytes; blob = blob.sliced(packedPairBytes))
        visit(qFromLittleEndian<quint32>(blob.data()), qFromLittleEndian<double>(blob.data() + sizeof(quint32)));
}

} // namespace

MeasurementPacker::MeasurementPacker(SQLite::Database& database) : m_database(database) {
    reloadMetrics();
}

void MeasurementPacker::reloadMetrics() {
    m_ids.clear();
    m_metrics.clear();
    m_lists.clear();
    SQLite::Statement query(m_database, "SELECT id, name, unit, direction, role, label, method, includes_start_up, "
                                        "is_of_entry FROM metrics");
    const auto text = [&](int index) { return sql::text(query.getColumn(index)); };
    while (query.executeStep()) {
        const auto direction = fromName<Direction>(text(3));
        const Metric& metric =
            direction ? intern({text(1), text(2), *direction, fromName<Role>(text(4)).value_or(Role::Unknown), text(5),
                                text(6), query.getColumn(7).getInt() != 0, query.getColumn(8).getInt() != 0})
                      : guessMetric(text(1));
        m_metrics.insert(query.getColumn(0).getUInt(), &metric);
        m_ids.insert(&metric, query.getColumn(0).getUInt());
    }
}

quint32 MeasurementPacker::idOf(const Metric& metric) {
    if (const auto known = m_ids.constFind(&metric); known != m_ids.constEnd())
        return *known;
    // A guess is not stored, so that a later release can make a better one.
    if (metric.isGuessed) {
        SQLite::Statement insert(m_database, "INSERT INTO metrics (name) VALUES (?)");
        sql::bound(insert, metric.name.toStdString()).exec();
    } else {
        SQLite::Statement insert(m_database, "INSERT INTO metrics (name, unit, direction, role, label, method, "
                                             "includes_start_up, is_of_entry) VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
        sql::bound(insert, metric.name.toStdString(), metric.unit, nameOf(metric.direction), nameOf(metric.role),
                   metric.label, metric.method, metric.includesStartUp, metric.isOfEntry)
            .exec();
    }
    const auto id = static_cast<quint32>(m_database.getLastInsertRowid());
    m_ids.insert(&metric, id);
    m_metrics.insert(id, &metric);
    return id;
}

QByteArray MeasurementPacker::pack(const Measurements& measurements) {
    QByteArray blob(measurements.metrics().size() * packedPairBytes, Qt::Uninitialized);
    char* out = blob.data();
    for (const auto& [metric, value] : measurements)
        writePair(out, idOf(metric), value);
    return blob;
}

std::optional<QByteArray> MeasurementPacker::packSamples(const Measurements& measurements) {
    if (measurements.samples().isEmpty())
        return std::nullopt;
    QByteArray blob;
    for (const auto& [index, samples] : measurements.samples().asKeyValueRange()) {
        const qsizetype before = blob.size();
        blob.resize(before + std::ssize(samples) * packedPairBytes);
        char* out = blob.data() + before;
        for (const double sample : samples)
            writePair(out, static_cast<quint32>(index), sample);
    }
    return blob;
}

const Metric& MeasurementPacker::metricWithId(quint32 id) const {
    const Metric* metric = m_metrics.value(id);
    if (metric == nullptr)
        reportDamage("a result refers to a metric that is not stored");
    return *metric;
}

Measurements MeasurementPacker::unpack(QByteArrayView values, QByteArrayView samples) {
    std::vector<double> numbers;
    numbers.reserve(values.size() / packedPairBytes);
    m_unpackedIds.clear();
    forEachPair(values, [&](quint32 id, double value) {
        m_unpackedIds.push_back(id);
        numbers.push_back(value);
    });
    const auto [list, isNew] = m_lists.try_emplace(m_unpackedIds);
    for (const quint32 id : isNew ? std::span(m_unpackedIds) : std::span<quint32>())
        list->second << &metricWithId(id);
    Measurements::Samples repetitions;
    forEachPair(samples, [&](quint32 index, double sample) { repetitions[index].push_back(sample); });
    return {list->second, std::move(numbers), std::move(repetitions)};
}

} // namespace nightjar
