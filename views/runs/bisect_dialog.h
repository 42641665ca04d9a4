#pragma once

#include "models/workspace/run_queue.h"

#include <QDialog>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QSpinBox;

namespace nightjar {

/// Asks how a project is built and run, and which commits to try. For a finding, the answer becomes its lane's command.
/// It deletes itself on closing.
class BisectDialog : public QDialog {
    Q_OBJECT

public:
    /// `findingId` is empty for a range of the user's own.
    BisectDialog(RunQueue& runs, BisectionRequest request, QString findingId, QWidget* parent);

private:
    QLineEdit* addLine(const QString& label, const QString& text, const QString& hint);
    void addRepository();
    void addTargets();
    QSpinBox* addMinutes(const QString& label, const QString& meaning);
    void listTargets(const QString& chosen);
    /// Throws InputError.
    BisectionRequest typed() const;
    void start();

    RunQueue& m_runs;
    BisectionRequest m_request;
    QString m_findingId;
    QFormLayout* m_form;
    QLineEdit* m_repository = nullptr;
    QLineEdit* m_setup = nullptr;
    QLineEdit* m_command = nullptr;
    QLineEdit* m_output = nullptr;
    QComboBox* m_target = nullptr;
    QLineEdit* m_good = nullptr;
    QLineEdit* m_bad = nullptr;
    QLineEdit* m_cell = nullptr;
    QLineEdit* m_metric = nullptr;
    QSpinBox* m_timeout = nullptr;
    QSpinBox* m_budget = nullptr;
    QLabel* m_problem;
};

} // namespace nightjar
