#include "views/overview/finding_card.h"

#include "models/core/wording.h"
#include "models/report/bisection_report.h"
#include "views/charts/chart_canvas.h"
#include "views/theme/theme.h"
#include "views/trends/trend_plots.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QPainter>
#include <QPushButton>

namespace nightjar {
namespace {

QString tagLine(const Finding& finding) {
    QStringList tags{capitalised(kindText(finding.kind)), firstSeenText(finding), activityText(finding)};
    if (finding.triage.state != TriageState::Open)
        tags << nameOf(finding.triage.state);
    return tags.join("  ·  ");
}

QWidget* smallChart(const Analysis& analysis, const Finding& finding, const ChartRequest& request) {
    Plot plot = findingPlot(analysis, request);
    if (!PlotGeometry{{}, plot.x.range, {}}.hasValues(plot))
        return new QWidget;
    plot.subtitle = request.metric + " of " + std::exchange(plot.title, {});
    auto* chart = new ChartCanvas;
    chart->setFixedSize(chart->fontMetrics().averageCharWidth() * 50, chart->fontMetrics().height() * 9);
    chart->setFocusPolicy(Qt::NoFocus);
    chart->setAttribute(Qt::WA_TransparentForMouseEvents);
    chart->setPlot(std::move(plot));
    chart->setSelection({finding.episode.firstSeen->id, request.cell});
    return chart;
}

} // namespace

FindingCard::FindingCard(const Analysis& analysis, const Finding& finding, const RunOffer& offer, QWidget* parent)
    : QFrame(parent) {
    m_findingId = finding.id;
    setObjectName(finding.id);
    setAccessibleName(tagLine(finding) + ". " + headlineOf(analysis, finding));
    setFocusPolicy(Qt::ClickFocus);

    auto* tags = new QHBoxLayout;
    tags->addWidget(new MarkBadge(markOf(finding.kind)));
    tags->addWidget(plainLabel(tagLine(finding), LabelStyle::Muted), 1);
    auto* text = new QVBoxLayout;
    text->setSpacing(4);
    text->addLayout(tags);
    const auto addText = [&](const QString& words, LabelStyle style) {
        QLabel* label = wrappedLabel(words, style);
        label->setTextInteractionFlags(Qt::NoTextInteraction); // a click anywhere selects the card
        text->addWidget(label);
    };
    addText(headlineOf(analysis, finding), LabelStyle::Heading);
    for (const QString& culprit : culpritLines(*analysis.history, finding))
        addText(culprit, LabelStyle::Heading);
    // A single reason is in the headline.
    if (const auto reasons = finding.itemsByReason(); reasons.size() > 1) {
        for (const FindingItem* item : reasons)
            addText("• " + analysis.shortName(item->cell) + ": " + abridged(item->remark), LabelStyle::Normal);
    }
    addText(sentencesOf(analysis, finding).join(' '), LabelStyle::Normal);
    if (!finding.triage.note.isEmpty())
        addText("Note: " + finding.triage.note, LabelStyle::Muted);

    auto* buttons = new QHBoxLayout;
    const auto addButton = [&](const QString& name, void (FindingCard::*signal)()) {
        auto* button = new QPushButton(name);
        button->setObjectName(name + ' ' + finding.id);
        connect(button, &QPushButton::clicked, this, &FindingCard::chosen);
        connect(button, &QPushButton::clicked, this, signal);
        buttons->addWidget(button);
        return button;
    };
    addButton(finding.artifacts ? "Parity" : "Trends", &FindingCard::pageRequested);
    QPushButton* reproduce = addButton("Reproduce", &FindingCard::reproduceRequested);
    reproduce->setEnabled(offer.possible);
    reproduce->setToolTip(plainToolTip(offer.note));
    addButton("Summary…", &FindingCard::summaryRequested);
    buttons->addStretch();
    text->addStretch();
    text->addLayout(buttons);

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, 10, 6, 10);
    row->addLayout(text, 1);
    if (const auto request = chartOf(finding))
        row->addWidget(smallChart(analysis, finding, *request), 0, Qt::AlignTop);
}

void FindingCard::setSelected(bool selected) {
    m_selected = selected;
    // Tab would stop at every card on its way to the inspector. The arrow keys move between them.
    for (QPushButton* button : findChildren<QPushButton*>())
        button->setFocusPolicy(selected ? Qt::StrongFocus : Qt::ClickFocus);
    update();
}

void FindingCard::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(m_selected ? QPen(theme::accent(), 2) : QPen(theme::ink(0.16), 1));
    painter.setBrush(theme::ink(0));
    const double inset = painter.pen().widthF() / 2;
    painter.drawRoundedRect(QRectF(rect()).adjusted(inset, inset, -inset, -inset), 6, 6);
}

void FindingCard::choose() {
    setFocus();
    emit chosen();
}

void FindingCard::mousePressEvent(QMouseEvent*) {
    choose();
}

} // namespace nightjar
