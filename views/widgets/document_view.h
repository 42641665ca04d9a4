#pragma once

#include "models/report/document.h"

#include <QTextBrowser>

namespace nightjar {

/// Shows a Document. Web links open in the browser; the others are reported.
class DocumentView : public QTextBrowser {
    Q_OBJECT

public:
    explicit DocumentView(const QString& name, QWidget* parent = nullptr);
    void setContent(const doc::Document& content);

signals:
    void linkFollowed(const QString& scheme, const QString& name);

protected:
    void changeEvent(QEvent* event) override;

private:
    void restyle();

    QString m_html;
};

} // namespace nightjar
