#pragma once

#include "models/items/marks.h"

#include <QLabel>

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

} // namespace nightjar
