#pragma once

#include "models/report/summary.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QTabWidget;

namespace nightjar {

class DocumentView;

/// Previews a summary in any format, and copies it, saves it or opens it as a GitHub issue. It deletes itself on
/// closing.
class SummaryDialog : public QDialog {
    Q_OBJECT

public:
    /// `subject` points into `analysis`.
    SummaryDialog(AnalysisPtr analysis, const QStringList& nativeCells, Subject subject, QWidget* parent);

    void saveAs(const QString& path);

private:
    SummaryFormat format() const;
    void showFormat();
    void copy();
    void openAsIssue();

    AnalysisPtr m_analysis;
    SummaryContext m_context;
    Subject m_subject;
    doc::Document m_document;
    QComboBox* m_format;
    QTabWidget* m_tabs;
    DocumentView* m_preview;
    QPlainTextEdit* m_source;
    QLineEdit* m_repository;
    QLabel* m_status;
};

} // namespace nightjar
