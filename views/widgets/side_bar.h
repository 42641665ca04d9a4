#pragma once

#include <QToolBar>

class QActionGroup;

namespace nightjar {

/// The column of pages. Ctrl+1 and so on reach them too.
class SideBar : public QToolBar {
    Q_OBJECT

public:
    explicit SideBar(QWidget* parent = nullptr);

    /// The icon is the one named like the page.
    QAction* addPage(const QString& name);

protected:
    void changeEvent(QEvent* event) override;

private:
    QActionGroup* m_pages;
};

} // namespace nightjar
