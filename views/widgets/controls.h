#pragma once

#include "models/report/tables/text_table.h"

#include <QLabel>
#include <QPushButton>
#include <QString>

class QAbstractItemView;

class QWidget;

namespace nightjar {

enum class LabelStyle { Normal, Muted, Heading, Title };

/// Never takes its text for markup.
QLabel* plainLabel(const QString& text = {}, LabelStyle style = LabelStyle::Normal);
/// The same, wrapping, and never making its parent wider.
QLabel* wrappedLabel(const QString& text = {}, LabelStyle style = LabelStyle::Normal);

/// For a menu, where an ampersand would mark a mnemonic.
QString plainMenuText(const QString& text);

/// A state's shape, to put beside its word.
class MarkBadge : public QWidget {
    Q_OBJECT

public:
    explicit MarkBadge(Mark mark = Mark::None, QWidget* parent = nullptr);
    void setMark(Mark mark);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Mark m_mark;
};

/// A push button that triggers the action, is enabled with it, and names its shortcut.
QPushButton* actionButton(QAction* action);

/// Gives the view Ctrl+C and a context menu, which copy what is selected as tab-separated text that is safe in a
/// spreadsheet.
void addCopyAction(QAbstractItemView& view);

/// The suggested name's extension is added to a name typed without one. Empty if the user cancels.
QString askWhereToSave(QWidget* parent, const QString& suggestedName);

/// For an editor whose value is stored: the wheel, turned while passing over it, must not change that.
void ignoreWheel(QWidget& editor);

} // namespace nightjar
