#pragma once

#include "models/analysis/artifacts/assessment.h"
#include "models/core/annotations.h"
#include "models/core/build.h"

#include <QVariant>

namespace nightjar {

/// A state as views draw it: each has its own shape as well as its own colour.
enum class Mark {
    None,
    Pass,
    Fail,
    Record,
    Skip,
    Broken,
    Partial,
    Unclear,
    Control,
    Worse,
    Better,
    Changed,
    Same,
    Excluded
};

/// Holds a Mark.
inline constexpr int markRole = Qt::UserRole;

Mark markOf(Verdict verdict);
Mark markOf(BuildStatus status);
Mark markOf(const Assessment& assessment);
Mark markOf(CaseOutcome outcome);
Mark markOf(FindingKind kind);

/// Tooltips guess whether text is HTML, so imported text goes through here.
QString plainToolTip(const QString& text);

struct TableCell {
    QString text{};
    Mark mark = Mark::None;
    QString toolTip{};
    std::optional<double> sortKey{}; ///< without one, the text is sorted
    bool stressed = false;
    std::optional<int> tint{}; ///< cells with one number share a background
};

struct TextTable {
    struct Column {
        QString title;
        Qt::Alignment alignment = Qt::AlignLeft;
        QString meaning{};
        int fewestCharacters = 0; ///< to which it narrows in a view that lacks room; 0 if it keeps its width
    };
    std::vector<Column> columns;
    std::vector<std::vector<TableCell>> rows{};
};

} // namespace nightjar

Q_DECLARE_METATYPE(nightjar::Mark)
