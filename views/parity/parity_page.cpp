#include "views/parity/parity_page.h"

#include "models/domain/wording.h"
#include "models/items/parity_tables.h"
#include "views/theme/mark_painter.h"
#include "views/widgets/labels.h"
#include "views/widgets/table_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QTabWidget>

namespace nightjar {

ParityPage::ParityPage(Workspace& workspace, QWidget* parent)
    : Page(workspace, parent),
      m_emptyNote(wrappedLabel("There are no parity reports yet. Import a sweep's report.json with File > Import.",
                               LabelStyle::Muted)),
      m_content(new QWidget),
      m_reports(new QComboBox),
      m_badge(new MarkBadge),
      m_verdict(wrappedLabel()),
      m_points(new TableView("Parity points")),
      m_settings(new TableView("Parity settings")),
      m_flags(new TableView("Parity flags")) {
    m_emptyNote->setAlignment(Qt::AlignCenter);
    m_reports->setAccessibleName("Parity report");
    m_reports->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_reports->setMinimumContentsLength(30);
    m_verdict->setObjectName("Parity verdict");

    auto* chooser = new QHBoxLayout;
    chooser->addWidget(plainLabel("Report", LabelStyle::Muted));
    chooser->addWidget(m_reports);
    chooser->addStretch();
    auto* verdict = new QHBoxLayout;
    verdict->addWidget(m_badge, 0, Qt::AlignTop);
    verdict->addWidget(m_verdict, 1);
    auto* tabs = new QTabWidget;
    tabs->addTab(m_points, "Points");
    tabs->addTab(m_settings, "Settings");
    tabs->addTab(m_flags, "Flags");

    auto* content = new QVBoxLayout(m_content);
    content->setContentsMargins({});
    content->addLayout(chooser);
    content->addLayout(verdict);
    content->addWidget(tabs, 1);
    content->addWidget(wrappedLabel("A point is a tensor that each rank hashed under each setting. A number counts one "
                                    "rank's distinct hashes over the settings: 1 means that its bits never changed.",
                                    LabelStyle::Muted));
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_emptyNote, 1);
    column->addWidget(m_content, 1);

    connect(m_reports, &QComboBox::currentIndexChanged, this, &ParityPage::showReport);
}

void ParityPage::refresh() {
    const auto& reports = workspace().history().parityReports;
    m_emptyNote->setVisible(reports.empty());
    m_content->setVisible(!reports.empty());
    {
        const QSignalBlocker quiet(m_reports);
        const bool gainedReports = std::ssize(reports) != m_reports->count();
        const int shown = m_reports->currentIndex();
        m_reports->clear();
        for (const ParityReport& report : reports)
            m_reports->addItem(markIcon(markOf(judgeParity(report).verdict)), parityLabel(report));
        m_reports->setCurrentIndex(gainedReports ? m_reports->count() - 1 : shown);
    }
    showReport();
}

void ParityPage::showEvent(QShowEvent* event) {
    Page::showEvent(event);
    showReport();
}

const ParityReport* ParityPage::shownReport() const {
    const auto& reports = workspace().history().parityReports;
    const int index = m_reports->currentIndex();
    return index >= 0 && index < std::ssize(reports) ? &reports[index] : nullptr;
}

void ParityPage::showReport() {
    const ParityReport* report = shownReport();
    if (report == nullptr)
        return;
    const ParityJudgement judgement = judgeParity(*report);
    m_badge->setMark(markOf(judgement.verdict));
    m_verdict->setText(
        (QStringList{capitalised(nameOf(judgement.verdict)) + ". " + judgement.reason} + judgement.warnings)
            .join('\n'));
    m_points->setTable(parityPointsTable(*report, workspace().filter()));
    m_settings->setTable(paritySettingsTable(*report));
    m_flags->setTable(parityFlagsTable(*report));
    workspace().select({.parityReportId = report->id});
}

} // namespace nightjar
