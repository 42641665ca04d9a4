#pragma once

#include "models/core/metric.h"

#include <QString>
#include <QStringList>

#include <optional>

// How numbers and lists are put into words, the same in the window, the terminal and summaries.

namespace nightjar {

/// Rounds to significant digits but never within the whole part: "39.70", "3,959", "16,024".
QString roundedText(double value, int significantDigits = 4);

/// The shortest text that gives the value back, without separators or exponent for whole numbers.
QString exactText(double value);

/// With the metric's unit; rounded if the metric is noisy, else in full. No value gives "not measured".

QString valueText(const Metric& info, std::optional<double> value);

/// With its sign, and never rounded to nothing: "+2.861e-06", "−32239".
QString differenceText(double difference);

/// "+3.2%", "−16%"
QString percentText(double percent);

/// "1 night", "3 nights"
QString counted(qint64 count, const QString& noun);

/// "a, b and c"
QString listed(const QStringList& items);
/// "a · b", without the parts that are empty.
QString dotted(QStringList parts);

/// "a, b, c and 4 more"
QString listedBriefly(const QStringList& items);

/// Cut to fit a headline.
QString abridged(const QString& text);

QString capitalised(QString text);

/// Control characters, line breaks and direction overrides become spaces, so that text cannot restyle its
/// surroundings or a terminal.
QString singleLine(QString text);

} // namespace nightjar
