#include "views/summary/summary_dialog.h"

#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/report/summary.h"
#include "views/trends/trend_plots.h"
#include "views/widgets/controls.h"
#include "views/widgets/document_view.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QDesktopServices>
#include <QFontDatabase>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QTabWidget>

namespace nightjar {
namespace {

/// One project's issues must not be offered to another's tracker.
QString repositorySetting(const Subject& subject) {
    return "issue/repositories/" + QUrl::toPercentEncoding("of " + repositoryOf(subject));
}

} // namespace

SummaryDialog::SummaryDialog(AnalysisPtr analysis, const QStringList& nativeCells, Subject subject, QWidget* parent)
    : QDialog(parent),
      m_analysis(std::move(analysis)),
      m_context{*m_analysis, nativeCells, renderChartPng},
      m_subject(std::move(subject)),
      m_document(summaryDocument(m_context, m_subject)),
      m_format(new QComboBox),
      m_tabs(new QTabWidget),
      m_preview(new DocumentView("Summary preview")),
      m_source(new QPlainTextEdit),
      m_repository(new QLineEdit),
      m_status(wrappedLabel({}, LabelStyle::Muted)) {
    m_preview->setWordWrapMode(QTextOption::WordWrap); // a cell's name stays whole
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Summary");
    resize(900, 640);
    m_format->setObjectName("Summary format");
    m_format->setAccessibleName("Format");
    m_format->addItems({"GitHub Markdown", "HTML with charts", "CSV", "JSON", "JUnit XML"});
    m_preview->setContent(m_document);
    m_source->setObjectName("Summary text");
    m_source->setAccessibleName("Summary text");
    m_source->setReadOnly(true);
    m_source->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_source->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_tabs->addTab(m_preview, "Preview");
    m_tabs->addTab(m_source, "Text");
    m_repository->setAccessibleName("GitHub repository");
    m_repository->setPlaceholderText("owner/name");
    m_repository->setText(QSettings().value(repositorySetting(m_subject), gitHubRepositoryOf(m_subject)).toString());
    m_repository->setMaximumWidth(180);
    m_status->setObjectName("Summary status");

    auto* row = new QHBoxLayout;
    const auto addButton = [&](const QString& text, auto action) {
        auto* button = new QPushButton(text);
        button->setObjectName(text);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, action);
        row->addWidget(button);
    };
    row->addWidget(m_format);
    addButton("Copy", &SummaryDialog::copy);
    addButton("Save…", [this] {
        if (const QString path = askWhereToSave(this, "summary." + extensionOf(format())); !path.isEmpty())
            saveAs(path);
    });
    row->addStretch();
    row->addWidget(m_repository);
    addButton("Open as GitHub issue", &SummaryDialog::openAsIssue);
    row->addSpacing(16);
    addButton("Close", &QDialog::close);
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_tabs, 1);
    column->addWidget(m_status);
    column->addLayout(row);

    connect(m_format, &QComboBox::currentIndexChanged, this, &SummaryDialog::showFormat);
    showFormat();
}

SummaryFormat SummaryDialog::format() const {
    return static_cast<SummaryFormat>(m_format->currentIndex());
}

void SummaryDialog::showFormat() {
    const bool isProse = format() == SummaryFormat::Markdown || format() == SummaryFormat::Html;
    m_source->setPlainText(QString::fromUtf8(renderSummary(m_context, m_subject, format())));
    m_tabs->setTabEnabled(0, isProse);
    m_tabs->setCurrentIndex(isProse ? 0 : 1);
    m_status->setText(
        format() == SummaryFormat::Markdown
            ? "Markdown cannot hold a chart: Save writes it as a PNG beside the file, to drag into the issue."
            : "");
}

void SummaryDialog::copy() {
    QApplication::clipboard()->setText(QString::fromUtf8(renderSummary(m_context, m_subject, format())));
    m_status->setText("Copied.");
}

void SummaryDialog::saveAs(const QString& path) {
    try {
        m_status->setText("Saved " + listed(saveSummary(m_context, m_subject, format(), path)));
    } catch (const Error& error) {
        m_status->setText(error.message());
    }
}

void SummaryDialog::openAsIssue() {
    try {
        const QString repository = m_repository->text().trimmed();
        const IssueDraft draft = draftIssue(repository, m_document);
        QSettings().setValue(repositorySetting(m_subject), repository);
        const bool opened = QDesktopServices::openUrl(draft.url);
        if (!opened || !draft.bodyIsInUrl)
            QApplication::clipboard()->setText(draft.body);
        if (!opened)
            m_status->setText("No browser could be opened. The summary is on the clipboard.");
        else if (!draft.bodyIsInUrl)
            m_status->setText(
                "The summary is too long for a link, so it is on the clipboard: paste it into the issue.");
        else
            m_status->setText("Opened in your browser. Nothing is filed until you submit it there.");
    } catch (const Error& error) {
        m_status->setText(error.message());
    }
}

} // namespace nightjar
