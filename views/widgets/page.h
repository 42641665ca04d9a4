#pragma once

#include "models/workspace/workspace.h"

#include <QWidget>

namespace nightjar {

/// A page of the window. It is brought up to date only while it is shown.
class Page : public QWidget {
    Q_OBJECT

public:
    explicit Page(Workspace& workspace, QWidget* parent = nullptr);

    /// Whether lane, versions and dates mean anything here. The text filter always does.
    virtual bool filtersBuilds() const { return true; }

signals:
    /// For the status bar.
    void announced(const QString& message);
    void failed(const QString& message);

protected:
    Workspace& workspace() const { return m_workspace; }
    /// Call when something that refresh() reads has changed.
    void invalidate();
    virtual void refresh() = 0;
    virtual void showSelection() {}
    void showEvent(QShowEvent* event) override;

private:
    void catchUp();

    Workspace& m_workspace;
    bool m_stale = true;
};

} // namespace nightjar
