#include "app/window/navigator.h"

#include "models/workspace/workspace.h"
#include "views/widgets/page.h"

#include <QAction>
#include <QApplication>
#include <QMouseEvent>
#include <QWindow>

namespace nightjar {

namespace {

/// Walking along one cell's builds is no step, or Back would retrace every arrow key.
bool isStep(const Place& from, const Place& to) {
    const Selection& before = from.selection;
    const Selection& after = to.selection;
    return from.page != to.page || before.cell != after.cell || before.findingId != after.findingId ||
           before.artifactId != after.artifactId;
}

} // namespace

Navigator::Navigator(Workspace& workspace, QWidget* window)
    : QObject(window),
      back(new QAction("&Back", this)),
      forward(new QAction("&Forward", this)),
      m_workspace(workspace),
      m_window(window),
      m_visited(1) {
    back->setObjectName("Back");
    back->setShortcuts({Qt::ALT | Qt::Key_Left, Qt::Key_Back});
    forward->setObjectName("Forward");
    forward->setShortcuts({Qt::ALT | Qt::Key_Right, Qt::Key_Forward});
    m_settle.setSingleShot(true);
    qApp->installEventFilter(this);

    connect(back, &QAction::triggered, this, [this] { go(-1); });
    connect(forward, &QAction::triggered, this, [this] { go(1); });
    connect(&m_settle, &QTimer::timeout, this, &Navigator::record);
    connect(&workspace, &Workspace::viewChanged, &m_settle, qOverload<>(&QTimer::start));
    connect(&workspace, &Workspace::selectionChanged, &m_settle, qOverload<>(&QTimer::start));
    // A reload may move the selection, which is no step of the user's.
    connect(&workspace, &Workspace::historyChanged, this, [this] {
        if (m_visited[m_current].page == m_page)
            m_visited[m_current].selection = m_workspace.selection();
    });
    updateActions();
}

void Navigator::addPage(Page* page, QAction* action) {
    const QString name = action->objectName();
    m_pages.insert(name, {page, action});
    m_defaultChoices[name] = page->choices();
    connect(action, &QAction::triggered, this, [this, name] {
        m_page = name;
        m_settle.start();
    });
    if (!m_firstPage.isEmpty())
        return;
    m_firstPage = name;
    m_visited[0].page = name;
    action->trigger();
}

void Navigator::showPage(const QString& name) {
    m_pages.value(m_pages.contains(name) ? name : m_firstPage).second->trigger();
}

Place Navigator::place() const {
    Place place{m_page, m_workspace.filter(), m_workspace.selection()};
    for (const auto& [name, page] : m_pages.asKeyValueRange())
        place.choices[name] = page.first->choices();
    return place;
}

void Navigator::open(const QString& databasePath, const Place& place) {
    m_workspace.open(databasePath, place.filter, place.selection);
    showPageAndChoices(place);
    m_visited = {this->place()};
    m_current = 0;
    updateActions();
}

void Navigator::beginJump() {
    if (!m_jumped)
        record();
    m_jumped = true;
    m_settle.start();
}

bool Navigator::eventFilter(QObject* watched, QEvent* event) {
    // Before any widget, since charts and tables take every press.
    if (event->type() != QEvent::MouseButtonPress || watched != m_window->windowHandle())
        return false;
    const Qt::MouseButton button = static_cast<QMouseEvent*>(event)->button();
    if (button != Qt::BackButton && button != Qt::ForwardButton)
        return false;
    if (QApplication::activeModalWidget() == nullptr)
        (button == Qt::BackButton ? back : forward)->trigger();
    return true;
}

void Navigator::showPageAndChoices(const Place& place) {
    for (const auto& [name, page] : m_pages.asKeyValueRange())
        page.first->setChoices(place.choices.value(name, m_defaultChoices.value(name)).toMap());
    showPage(place.page);
}

void Navigator::record() {
    constexpr std::ptrdiff_t mostKept = 200;
    m_settle.stop();
    Place now = place();
    Place& last = m_visited[m_current];
    const bool jumped = std::exchange(m_jumped, false);
    if (!jumped && !isStep(last, now)) {
        last = std::move(now);
        return;
    }
    if (!jumped)
        last.choices = now.choices; // pages do not tell when theirs change
    m_visited.resize(m_current + 1);
    m_visited.push_back(std::move(now));
    if (std::ssize(m_visited) > mostKept)
        m_visited.erase(m_visited.begin());
    m_current = std::ssize(m_visited) - 1;
    updateActions();
}

void Navigator::go(int steps) {
    record();
    m_current = std::clamp<std::ptrdiff_t>(m_current + steps, 0, std::ssize(m_visited) - 1);
    const Place wanted = m_visited[m_current];
    // The page first, since Parity would replace a selection that is no artifact.
    showPageAndChoices(wanted);
    m_workspace.setFilter(wanted.filter);
    m_workspace.select(wanted.selection);
    m_visited[m_current] = place();
    updateActions();
}

void Navigator::updateActions() {
    back->setEnabled(m_current > 0);
    forward->setEnabled(m_current + 1 < std::ssize(m_visited));
}

} // namespace nightjar
