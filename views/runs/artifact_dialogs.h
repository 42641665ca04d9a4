#pragma once

#include "models/workspace/run_queue.h"

#include <QDialog>
#include <QList>

class QAction;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QListWidget;

namespace nightjar {

/// Chooses two tensors to compare, and perhaps the operands that they are the product of. It deletes itself on closing.
class DiffDialog : public QDialog {
    Q_OBJECT

public:
    DiffDialog(RunQueue& runs, QWidget* parent);

private:
    QLineEdit* addPathRow(const QString& label);
    Experiment plan() const;
    void checkChoice();

    RunQueue& m_runs;
    QFormLayout* m_form;
    QLineEdit* m_first = nullptr;
    QLineEdit* m_second = nullptr;
    QLineEdit* m_lhs = nullptr;
    QLineEdit* m_rhs = nullptr;
    QComboBox* m_accumulate;
    QLabel* m_status;
    QPushButton* m_compare;
};

/// Chooses a parity sweep's settings and points, and shows the command. It deletes itself on closing.
class SweepDialog : public QDialog {
    Q_OBJECT

public:
    /// With a sweep to reproduce, only its failing points are ticked at first.
    SweepDialog(RunQueue& runs, const Artifact* observed, QWidget* parent);

private:
    void listSettings();
    Experiment plan() const;
    void showCommand();

    RunQueue& m_runs;
    std::optional<Artifact> m_observed;
    QString m_problem;
    QComboBox* m_backend;
    QComboBox* m_scale;
    QComboBox* m_fault;
    QListWidget* m_settings;
    QListWidget* m_points;
    QLabel* m_command;
    QPushButton* m_run;
};

/// What starts a sweep, each kernel check and a tensor diff, with separators, for a menu. `window` owns them.
QList<QAction*> makeArtifactActions(Workspace& workspace, RunQueue& runs, QWidget* window);

} // namespace nightjar
