#pragma once

#include <QDesktopServices>
#include <QObject>
#include <QUrl>

namespace nightjar::test {

/// Stands in for the browser, so that no test opens one.
class UrlCatcher : public QObject {
    Q_OBJECT

public:
    UrlCatcher() { QDesktopServices::setUrlHandler("https", this, "open"); }
    ~UrlCatcher() override { QDesktopServices::unsetUrlHandler("https"); }
    Q_INVOKABLE void open(const QUrl& opened) { url = opened; }

    QUrl url;
};

} // namespace nightjar::test
