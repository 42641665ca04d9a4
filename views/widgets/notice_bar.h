#pragma once

#include "models/report/tables/text_table.h"

#include <QFrame>

class QLabel;
class QPlainTextEdit;
class QProgressBar;
class QPushButton;

namespace nightjar {

class MarkBadge;

/// A strip above the pages for progress, results and errors, so that none of them needs a dialog.
class NoticeBar : public QFrame {
    Q_OBJECT

public:
    explicit NoticeBar(QWidget* parent = nullptr);

    /// `done` of 0 shows activity without an amount.
    void showProgress(const QString& text, int done, int total);
    /// Details are open at once when the mark is Fail.
    void showMessage(Mark mark, const QString& text, const QStringList& details = {});

signals:
    void cancelRequested();

private:
    void present(Mark mark, const QString& text, const QStringList& details, bool inProgress);

    MarkBadge* m_badge;
    QLabel* m_text;
    QProgressBar* m_progress;
    QPushButton* m_cancel;
    QPushButton* m_showDetails;
    QPushButton* m_dismiss;
    QPlainTextEdit* m_details;
};

} // namespace nightjar
