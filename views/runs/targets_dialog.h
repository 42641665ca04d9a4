#pragma once

#include <QDialog>

#include <functional>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;

namespace nightjar {

/// Adds, changes and removes the places where AORTA itself can run. It deletes itself on closing.
class TargetsDialog : public QDialog {
    Q_OBJECT

public:
    explicit TargetsDialog(QWidget* parent);

private:
    void showTarget();
    void change(const std::function<void()>& work);

    QComboBox* m_name;
    QLineEdit* m_checkout;
    QLineEdit* m_prefix;
    QLineEdit* m_programs;
    QCheckBox* m_nightlyHardware;
    QLabel* m_problem;
};

} // namespace nightjar
