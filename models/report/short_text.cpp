#include "models/report/short_text.h"

#include "models/core/artifact_date.h"
#include "models/core/wording.h"
#include "models/report/bisection_report.h"
#include "models/report/failure_text.h"
#include "models/report/finding_text.h"

#include <QLocale>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

QString briefSuspect(const History& history, const Finding& finding) {
    if (const QStringList culprits = culpritLines(history, finding); !culprits.isEmpty())
        return culprits.join("; ");
    if (looksLikeFlake(finding))
        return "likely a flake";
    const Build* before = finding.reference != nullptr ? finding.reference : finding.episode.lastGood;
    if (before == nullptr || finding.isMissingNights() || finding.kind == FindingKind::Flaky)
        return {};
    if (finding.gradualUntil() != nullptr)
        return "gradual";
    const Build& after = *finding.episode.firstSeen;
    QStringList major;
    QStringList minor;
    for (const PropertyChange& change : propertyChanges(before->properties, after.properties))
        (isMinorProperty(change.key) ? minor : major) << propertyLabel(change.key);
    QStringList suspects = major.isEmpty() ? minor : major;
    const bool knowsCommits = !before->commit.id.isEmpty() && !after.commit.id.isEmpty();
    // Evidence from another lane clears the commits.
    if (knowsCommits && before->commit.id != after.commit.id && finding.evidence.isEmpty())
        suspects << (suspects.isEmpty() ? "code up to " + after.commit.shortId() : "code");
    return !suspects.isEmpty() ? suspects.join(", ") : knowsCommits ? "same code" : QString();
}

QString briefDate(Timestamp time, const History& history) {
    const QDate date = utcDate(time);
    const int thisYear = utcDate(history.builds.empty() ? now() : history.builds.back().generatedAt).year();
    return QLocale::c().toString(date, date.year() == thisYear ? "MMM d" : "yyyy-MM-dd");
}

std::pair<QString, QString> whatAndAmount(const Finding& finding) {
    const Episode& episode = finding.episode;
    if (finding.kind == FindingKind::Outage)
        return {"Nothing ran", {}};
    if (finding.isMissingNights())
        return {"No report",
                counted(daysBetween(episode.lastGood->generatedAt, episode.firstSeen->generatedAt), "night")};
    const FindingItem& lead = finding.items.front();
    const QString label = lead.metric.isEmpty() ? "Results" : capitalised(labelOf(lead.info()));
    switch (finding.kind) {
    case FindingKind::Failure:
        return {lead.metric.isEmpty() ? "Verdict" : label, finding.isActive() ? "fails" : "failed"};
    case FindingKind::Flaky: return {"Verdict", "flaky"};
    case FindingKind::Missing: return {label, "missing"};
    case FindingKind::Repeated: return {"Results", "repeated"};
    case FindingKind::InvalidValue: return {label, "is " + exactText(lead.after.value_or(0))};
    case FindingKind::Unstable: return {label, "unstable"};
    case FindingKind::SetupChange: return {label, "set-up"};
    default: return {lead.includesStartUp ? label + " with start-up" : label, amountText(lead)};
    }
}

} // namespace

QString labelOf(const Metric& metric) {
    static const QRegularExpression unitAtEnd(" (ns|us|ms|s|sec|[kmg]i?b|bytes)$");
    static const QRegularExpression acronym(R"(\b(itl|ttft|tpot|e2el|gpu|cpu)\b)");
    QString label = metric.label.isEmpty() ? QString(metric.name).replace('_', ' ') : metric.label;
    // The value shows the unit.
    if (!metric.unit.isEmpty() && metric.role != Role::Rate)
        label.remove(unitAtEnd);
    for (const QRegularExpressionMatch& match : acronym.globalMatch(QString(label)))
        label.replace(match.capturedStart(), match.capturedLength(), match.captured().toUpper());
    return label;
}

QString readableText(Metric info, std::optional<double> value, std::optional<double> like, bool withUnit) {
    constexpr double longest = 1e5;
    constexpr double shortest = 0.01;
    const double size = std::abs(like.value_or(1));
    double factor = 1;
    QString magnitude;
    if (info.isContinuous() && std::isfinite(size) && (size >= longest || size < shortest)) {
        const QString own = info.unit;
        for (const char* unit : {"ns", "µs", "ms", "s", "KiB", "MiB", "GiB"}) {
            if (const auto to = unitFactor(own, unit); to && size * *to >= 1) {
                factor = *to;
                info.unit = unit;
            }
        }
        for (const auto& [least, word] : {std::pair{1e12, " trillion"}, {1e9, " billion"}, {1e6, " million"}}) {
            if (size * factor >= least && value) {
                factor /= least;
                magnitude = word;
            }
        }
    }
    if (!withUnit)
        info.unit.clear();
    if (value && !magnitude.isEmpty())
        return (roundedText(*value * factor) + (withUnit ? magnitude + ' ' + info.unit : QString())).trimmed();
    if (info.isContinuous())
        info.direction = Direction::Lower; // so that it is rounded
    return valueText(info, value ? std::optional(*value * factor) : value);
}

bool isManyfold(const FindingItem& item) {
    constexpr double leastPercent = 900;
    return item.info().isContinuous() && item.before > 0 && item.changePercent() >= leastPercent;
}

QString amountText(const FindingItem& item) {
    const Metric& info = item.info();
    if (isManyfold(item))
        return u'×' + roundedText(1 + item.changePercent().value_or(0) / 100, 2);
    if (info.direction == Direction::Unchanged &&
        (info.isFingerprint() || std::abs(item.changePercent().value_or(0)) < 1))
        return "changed";
    if (const auto percent = item.changePercent(); percent && info.direction == Direction::Unchanged)
        return percentText(*percent);
    return changeText(info, item.before.value_or(0), item.after);
}

FindingBrief briefOf(const Analysis& analysis, const Finding& finding) {
    const QStringList cells = finding.cells();
    const QString where =
        analysis.shortName(cells.value(0)) + (cells.size() > 1 ? " +" + QString::number(cells.size() - 1) : QString());
    if (finding.artifacts) {
        const Artifact& first = *finding.artifacts->members.front();
        return {capitalised(first.noun()),
                finding.kind == FindingKind::Missing ? "partial"
                : finding.isActive()                 ? "fails"
                                                     : "failed",
                cells.isEmpty() ? finding.lane.setup : where,
                dateOriginOf(first) == DateOrigin::None ? QString() : dateText(first),
                {}};
    }
    const auto [what, amount] = whatAndAmount(finding);
    // Beside a gap, it began on some day of it.
    const Build* good = finding.episode.lastGood;
    const bool isAfterGap = good != nullptr && analysis.lanes[finding.lane]->isScheduled &&
                            !finding.isMissingNights() && daysBetween(good->generatedAt, finding.since()) > 0;
    return {what, amount, cells.isEmpty() ? "the whole lane" : where,
            (isAfterGap ? "by " : "") + briefDate(finding.since(), *analysis.history),
            briefSuspect(*analysis.history, finding)};
}

QStringList distinguishingNames(const QStringList& names) {
    constexpr qsizetype longestThatFits = 32;
    static const QRegularExpression beforeSeparator("(?=::|[/ ,])(?<!:)");
    if (names.size() < 2 || std::ranges::max(names, {}, &QString::size).size() <= longestThatFits)
        return names;
    QHash<QString, qsizetype> namesWith;
    for (const QString& name : names) {
        QStringList parts = name.split(beforeSeparator);
        parts.removeDuplicates();
        for (const QString& part : std::as_const(parts))
            ++namesWith[part];
    }
    QStringList shortened;
    for (const QString& name : names) {
        QString own;
        for (const QString& part : name.split(beforeSeparator))
            own += namesWith[part] < names.size() ? part : own.endsWith(u'…') ? QString() : QString(u'…');
        shortened << (own == u"…" ? name : own);
    }
    return QStringList(shortened).removeDuplicates() == 0 ? shortened : names;
}

} // namespace nightjar
