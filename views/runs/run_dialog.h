#pragma once

#include "models/workspace/run_queue.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QSpinBox;

namespace nightjar {

/// Everything beyond the one-click run: repeats, an injected fault, the original command, or an A/B run. It shows the
/// command before anything runs, and deletes itself on closing.
class RunDialog : public QDialog {
    Q_OBJECT

public:
    enum class Purpose { Repeat, Original, AbRun };

    RunDialog(RunQueue& runs, Selection selection, Purpose purpose, QWidget* parent);

private:
    struct SideEditors {
        QComboBox* where = nullptr;
        QLineEdit* variables = nullptr;
        QLineEdit* libraries = nullptr;

        RunForm::Side typed() const;
    };

    QWidget* makeSide(const QString& name, SideEditors& side) const;
    void addOptions(QFormLayout& form);
    void listTargets();
    RunOptions options() const;
    void showCommand();

    RunQueue& m_runs;
    Selection m_selection;
    Purpose m_purpose;
    SideEditors m_first;
    SideEditors m_second;
    QSpinBox* m_count;
    QCheckBox* m_untilFailure;
    QComboBox* m_inject;
    QComboBox* m_backend;
    QComboBox* m_scale;
    QLabel* m_advice;
    QLabel* m_command;
    QPushButton* m_run;
};

} // namespace nightjar
