#include "views/widgets/document_view.h"

#include "models/report/renderers.h"
#include "views/theme/theme.h"

#include <QDesktopServices>
#include <QEvent>

namespace nightjar {

DocumentView::DocumentView(const QString& name, QWidget* parent) : QTextBrowser(parent) {
    setObjectName(name);
    setAccessibleName(name);
    setOpenLinks(false);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    document()->setDocumentMargin(10);
    document()->setIndentWidth(14);
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
        if (url.scheme() == "https" || url.scheme() == "http")
            QDesktopServices::openUrl(url);
        else
            emit linkFollowed(url.scheme(), url.path(QUrl::FullyDecoded));
    });
}

void DocumentView::setContent(const doc::Document& content) {
    // Unchanged content keeps the reader's scroll position and selection.
    if (const QString html = toHtmlFragment(content); std::exchange(m_html, html) != html)
        restyle();
}

void DocumentView::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        restyle();
}

void DocumentView::restyle() {
    document()->setDefaultStyleSheet(
        QString("h1 { font-size: large; margin-bottom: 8px; }"
                "h2 { font-size: medium; color: %1; margin-top: 14px; margin-bottom: 4px; }"
                "p, ul { margin-top: 4px; margin-bottom: 4px; }"
                "table { margin-bottom: 6px; }"
                "td, th { padding: 2px 6px 2px 0; }"
                "a { color: %2; text-decoration: none; }"
                "pre { white-space: pre-wrap; background-color: %3; }")
            .arg(theme::muted().name(), palette().color(QPalette::Link).name(), theme::ink(0.06).name()));
    setHtml(m_html);
}

} // namespace nightjar
