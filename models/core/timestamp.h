#pragma once

#include <QDate>
#include <QString>

#include <chrono>
#include <optional>

namespace nightjar {

/// UTC. QDateTime would drop the microseconds, which are part of a night's identity.
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

/// Reads ISO 8601 and its common respellings. A time without an offset is UTC.
std::optional<Timestamp> parseTimestamp(const QString& text);

/// "2026-08-26T16:02:34.894347+00:00", as the nightly writes it.
QString isoText(Timestamp time);
/// "2026-08-26"
QString dateText(Timestamp time);
/// "2026-08-26 16:02 UTC"
QString minuteText(Timestamp time);

QDate utcDate(Timestamp time);
double daysSinceEpoch(Timestamp time);
/// Calendar days that lie strictly between the two.
int daysBetween(Timestamp earlier, Timestamp later);
Timestamp now();

} // namespace nightjar
