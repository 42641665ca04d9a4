#include "models/core/timestamp.h"

#include <QDateTime>
#include <QRegularExpression>
#include <QTimeZone>

#include <algorithm>

namespace nightjar {
namespace {

QDateTime wholeSeconds(Timestamp time) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
    return QDateTime::fromSecsSinceEpoch(seconds, QTimeZone::utc());
}

} // namespace

std::optional<Timestamp> parseTimestamp(const QString& text) {
    using namespace std::chrono;
    static const QRegularExpression pattern(
        R"(^(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)"
        R"( ?(?:Z|UTC|GMT|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$)",
        QRegularExpression::CaseInsensitiveOption);
    const auto match = pattern.match(text.trimmed());
    if (!match.hasMatch())
        return std::nullopt;

    const auto part = [&](int group) { return match.captured(group).toInt(); };
    const QDate date(part(1), part(2), part(3));
    if (!date.isValid() || !QTime::isValid(part(4), part(5), part(6)))
        return std::nullopt;

    const microseconds fraction(match.captured(7).leftJustified(6, '0', true).toInt());
    const minutes offset = (hours(part(9)) + minutes(part(10))) * (match.captured(8) == "-" ? -1 : 1);
    const days day(QDate(1970, 1, 1).daysTo(date));
    const Timestamp time(day + hours(part(4)) + minutes(part(5)) + seconds(part(6)) + fraction - offset);
    const int year = utcDate(time).year();
    return year >= 1 && year <= 9999 ? std::optional(time) : std::nullopt;
}

QString isoText(Timestamp time) {
    const auto fraction = (time - std::chrono::floor<std::chrono::seconds>(time)).count();
    const QString decimals = fraction == 0 ? QString() : '.' + QString::number(fraction).rightJustified(6, '0');
    return wholeSeconds(time).toString("yyyy-MM-dd'T'HH:mm:ss") + decimals + "+00:00";
}

QString dateText(Timestamp time) {
    return utcDate(time).toString(Qt::ISODate);
}

QString minuteText(Timestamp time) {
    return wholeSeconds(time).toString("yyyy-MM-dd HH:mm 'UTC'");
}

QDate utcDate(Timestamp time) {
    return QDate(1970, 1, 1).addDays(std::chrono::floor<std::chrono::days>(time).time_since_epoch().count());
}

double daysSinceEpoch(Timestamp time) {
    return std::chrono::duration<double, std::chrono::days::period>(time.time_since_epoch()).count();
}

int daysBetween(Timestamp earlier, Timestamp later) {
    return std::max(0, static_cast<int>(utcDate(earlier).daysTo(utcDate(later))) - 1);
}

Timestamp now() {
    return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
}

} // namespace nightjar
