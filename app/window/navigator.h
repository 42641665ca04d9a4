#pragma once

#include "app/window/settings.h"

#include <QObject>
#include <QTimer>

#include <vector>

class QAction;
class QWidget;

namespace nightjar {

class Page;
class Workspace;

/// Knows which page is shown, and the places visited, for Back and Forward.
class Navigator : public QObject {
    Q_OBJECT

public:
    Navigator(Workspace& workspace, QWidget* window);

    QAction* const back;
    QAction* const forward;

    /// Triggering the action shows the page. The first page added is the default.
    void addPage(Page* page, QAction* action);
    void showPage(const QString& name);
    Place place() const;
    /// Opens the database at that place, and forgets those visited.
    void open(const QString& databasePath, const Place& place);
    /// Call before changing a page's choices for the user, so that Back takes the change back.
    void beginJump();

protected:
    /// For the mouse's side buttons.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void showPageAndChoices(const Place& place);
    void record();
    void go(int steps);
    void updateActions();

    Workspace& m_workspace;
    QWidget* m_window;
    QMap<QString, std::pair<Page*, QAction*>> m_pages;
    QVariantMap m_defaultChoices;
    QString m_firstPage;
    QString m_page;
    std::vector<Place> m_visited;
    std::ptrdiff_t m_current = 0;
    bool m_jumped = false;
    QTimer m_settle; ///< one gesture may change page, filter and selection, and is one step
};

} // namespace nightjar
