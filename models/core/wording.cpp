#include "models/core/wording.h"

#include <QLocale>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace nightjar {

QString roundedText(double value, int significantDigits) {
    const double magnitude = std::abs(value);
    if (magnitude < 1e-4 || magnitude >= 1e15 || !std::isfinite(value))
        return QString::number(value, 'g', significantDigits);
    const int wholeDigits = static_cast<int>(std::floor(std::log10(magnitude))) + 1;
    // Summaries are English wherever they are written, so the user's locale has no say.
    static const QLocale english(QLocale::English, QLocale::UnitedStates);
    return english.toString(value, 'f', std::max(0, significantDigits - wholeDigits));
}

QString exactText(double value) {
    if (!std::isfinite(value))
        return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    if (value == std::trunc(value) && std::abs(value) < 1e21)
        return QString::number(value, 'f', 0);
    // Losses are FP32 values widened on their way into JSON: the digits past FP32's carry nothing.
    std::array<char, 32> digits{};
    const auto narrowed = static_cast<float>(value);
    const auto written = static_cast<double>(narrowed) == value ? std::to_chars(digits.begin(), digits.end(), narrowed)
                                                                : std::to_chars(digits.begin(), digits.end(), value);
    return QString::fromLatin1(digits.data(), written.ptr - digits.data());
}

QString valueText(const Metric& info, std::optional<double> value) {
    if (!value)
        return "not measured";
    if (!std::isfinite(*value))
        return exactText(*value);
    const bool isRounded = info.isNoisy() || (info.isContinuous() && *value != std::trunc(*value));
    const QString number = isRounded ? roundedText(*value) : exactText(*value);
    return info.unit.isEmpty() ? number : number + ' ' + info.unit;
}

QString differenceText(double difference) {
    const double size = std::abs(difference);
    if (size == 0)
        return "0";
    return (difference < 0 ? "−" : "+") + (size == std::trunc(size) ? exactText(size) : roundedText(size));
}

QString percentText(double percent) {
    const double size = std::abs(percent);
    const QString digits = QString::number(size, 'f', size < 9.95 ? 1 : 0);
    if (digits == "0.0")
        return "0.0%";
    return (percent < 0 ? "−" : "+") + digits + '%';
}

QString counted(qint64 count, const QString& noun) {
    return QString::number(count) + ' ' + noun + (count == 1 ? "" : "s");
}

QString listed(const QStringList& items) {
    if (items.size() < 2)
        return items.join("");
    return items.first(items.size() - 1).join(", ") + " and " + items.last();
}

QString dotted(QStringList parts) {
    parts.removeAll(QString());
    return parts.join(" · ");
}

QString listedBriefly(const QStringList& items) {
    constexpr qsizetype shown = 3;
    return listed(items.size() > shown + 1 ? items.first(shown) << QString::number(items.size() - shown) + " more"
                                           : items);
}

QString abridged(const QString& text) {
    constexpr qsizetype longest = 140;
    return text.size() > longest ? text.left(longest - 1) + "…" : text;
}

QString capitalised(QString text) {
    if (!text.isEmpty())
        text.front() = text.front().toUpper();
    return text;
}

QString singleLine(QString text) {
    for (QChar& c : text) {
        const char16_t unit = c.unicode();
        const bool breaksOrReverses = (unit >= 0x2028 && unit <= 0x202E) || (unit >= 0x2066 && unit <= 0x2069);
        if (c.category() == QChar::Other_Control || breaksOrReverses || unit >= 0xFFFE)
            c = ' ';
    }
    return text;
}

} // namespace nightjar
