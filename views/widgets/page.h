#pragma once

#include "models/workspace/workspace.h"

#include <QVariantMap>
#include <QWidget>

namespace nightjar {

/// A page of the window. It is brought up to date only while it is shown.
class Page : public QWidget {
    Q_OBJECT

public:
    explicit Page(Workspace& workspace, QWidget* parent = nullptr);

    /// Whether lane, versions and dates mean anything here. The text filter always does.
    virtual bool filtersBuilds() const { return true; }

    /// What the user has chosen in the page's own controls.
    QVariantMap choices() const;
    /// Leaves a control as it is if the map has nothing that suits it.
    void setChoices(const QVariantMap& choices);

    // A page takes the room that it is given. Qt would else wrap the labels of all pages anew whenever one changes.
    bool hasHeightForWidth() const override { return false; }
    QSize sizeHint() const override { return minimumSizeHint(); }

signals:
    /// For the status bar.
    void announced(const QString& message);
    void failed(const QString& message);

protected:
    Workspace& workspace() const { return m_workspace; }
    /// Call when something that refresh() reads has changed.
    void invalidate();
    /// Makes a property one of the choices, under the control's object name.
    void remember(QObject* control, const char* property);
    virtual void refresh() = 0;
    virtual void showSelection() {}
    void showEvent(QShowEvent* event) override;

private:
    void catchUp();

    Workspace& m_workspace;
    QMap<QString, std::pair<QObject*, const char*>> m_remembered;
    bool m_stale = true;
};

} // namespace nightjar
