#pragma once

#include "models/core/annotations.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;

namespace nightjar {

class SelectionActions;
class Workspace;

/// The selected finding's state, owner, note and issue link. Each is stored as soon as it is changed or left.
class TriagePanel : public QWidget {
    Q_OBJECT

public:
    TriagePanel(Workspace& workspace, SelectionActions& actions, QWidget* parent = nullptr);

    /// Stores what is being typed, for when the window closes.
    void commit();

private:
    struct Edited {
        TriageEdit stored;
        std::optional<FindingAnchor> anchor;
    };

    void showFinding();
    void store(std::optional<TriageState> state);
    void markAlso(QStringList ids);
    QStringList editedIds() const;
    void readStored(const QStringList& ids);

    Workspace& m_workspace;
    SelectionActions& m_actions;
    /// The first is the finding that the editors show, which may no longer be the selected one. A change goes to all.
    std::vector<Edited> m_findings;
    QHash<QString, Triage> m_unloaded; ///< by id
    QComboBox* m_state;
    QLineEdit* m_owner;
    QLineEdit* m_note;
    QLineEdit* m_issue;
    QLabel* m_problem;
    QLabel* m_others;
};

} // namespace nightjar
