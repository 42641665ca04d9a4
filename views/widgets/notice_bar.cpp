#include "views/widgets/notice_bar.h"

#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>

namespace nightjar {

NoticeBar::NoticeBar(QWidget* parent)
    : QFrame(parent),
      m_badge(new MarkBadge),
      m_text(wrappedLabel()),
      m_progress(new QProgressBar),
      m_cancel(new QPushButton("Cancel")),
      m_showDetails(new QPushButton("Details")),
      m_dismiss(new QPushButton("Dismiss")),
      m_details(new QPlainTextEdit) {
    setFrameShape(StyledPanel);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    m_text->setObjectName("Notice");
    m_cancel->setObjectName("Cancel import");
    m_progress->setFixedWidth(220);
    m_showDetails->setCheckable(true);
    m_details->setObjectName("Notice details");
    m_details->setAccessibleName("Details of the notice");
    m_details->setReadOnly(true);
    m_details->setFixedHeight(fontMetrics().height() * 5);
    m_details->hide();

    auto* row = new QHBoxLayout;
    row->addWidget(m_badge);
    row->addWidget(m_text, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_progress, m_cancel, m_showDetails, m_dismiss})
        row->addWidget(widget);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 4, 6, 4);
    column->addLayout(row);
    column->addWidget(m_details);

    connect(m_cancel, &QPushButton::clicked, this, &NoticeBar::cancelRequested);
    connect(m_showDetails, &QPushButton::toggled, m_details, &QWidget::setVisible);
    connect(m_dismiss, &QPushButton::clicked, this, &QWidget::hide);
    hide();
}

void NoticeBar::showProgress(const QString& text, int done, int total) {
    m_progress->setRange(0, done > 0 ? total : 0);
    m_progress->setValue(done);
    present(Mark::None, text, {}, true);
}

void NoticeBar::showMessage(Mark mark, const QString& text, const QStringList& details) {
    present(mark, text, details, false);
}

void NoticeBar::present(Mark mark, const QString& text, const QStringList& details, bool inProgress) {
    m_badge->setMark(mark);
    m_text->setText(text);
    m_progress->setVisible(inProgress);
    m_cancel->setVisible(inProgress);
    m_dismiss->setVisible(!inProgress);
    m_details->setPlainText(details.join('\n'));
    m_showDetails->setVisible(!details.isEmpty());
    m_showDetails->setChecked(!details.isEmpty() && mark == Mark::Fail);
    show();
}

} // namespace nightjar
