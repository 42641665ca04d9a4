#pragma once

#include "models/analysis/gate.h"
#include "models/report/finding_text.h"
#include "tests/support/synthetic.h"
#include "tests/support/testing.h"

namespace nightjar::test {

inline Timestamp noonOfDay(int day) {
    using namespace std::chrono;
    return sys_days(year(2019) / 1 / 1) + days(day) + hours(12);
}

/// What Nightjar makes of some reports.
struct Judged {
    explicit Judged(const std::vector<Json>& reports) : analysis(analysisOf(reports)) {}

    /// "regression day 20 active", in order of urgency.
    QStringList findings() const {
        QStringList lines;
        for (const Finding& one : analysis->findings)
            lines << QString("%1 day %2 %3")
                         .arg(nameOf(one.kind))
                         .arg(utcDate(noonOfDay(0)).daysTo(utcDate(one.since())))
                         .arg(activityText(one));
        return lines;
    }
    QString words() const {
        const Finding& first = analysis->findings.at(0);
        return headlineOf(*analysis, first) + ". " + sentencesOf(*analysis, first).join(' ');
    }
    /// On the day of the newest build.
    bool passes(const QString& lane = {}) const {
        return checkLane(*analysis, lane, analysis->history->builds.back().generatedAt).passes();
    }

    AnalysisPtr analysis;
};

} // namespace nightjar::test
