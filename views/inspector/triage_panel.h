#pragma once

#include "models/core/annotations.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;

namespace nightjar {

class Workspace;

/// The selected finding's state, note and issue link. Each is stored as soon as it is changed or left.
class TriagePanel : public QWidget {
    Q_OBJECT

public:
    explicit TriagePanel(Workspace& workspace, QWidget* parent = nullptr);

    /// Stores what is being typed, for when the window closes.
    void commit();
    void offerStates();

signals:
    void announced(const QString& message);

private:
    void showFinding();

    Workspace& m_workspace;
    std::optional<FindingAnchor> m_anchor;
    QString m_findingId; ///< of the finding that the editors show, which may no longer be the selected one
    Triage m_stored;
    TriageScope m_scope;
    QComboBox* m_state;
    QLineEdit* m_note;
    QLineEdit* m_issue;
    QLabel* m_problem;
};

} // namespace nightjar
