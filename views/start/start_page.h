#pragma once

#include <QWidget>

class QLabel;

namespace nightjar {

/// What an empty database shows: the ways to get data in.
class StartPage : public QWidget {
    Q_OBJECT

public:
    explicit StartPage(QWidget* parent = nullptr);

    /// While loading, the page is blank: the database may not be empty.
    enum class State { Loading, Empty, Unreadable };
    void setState(State state);

signals:
    void importFilesRequested();
    void importFolderRequested();
    void sourceRequested();
    void sampleRequested();

private:
    QLabel* m_advice;
};

} // namespace nightjar
