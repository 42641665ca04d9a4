#include "views/widgets/controls.h"

#include "models/core/wording.h"
#include "models/report/csv.h"
#include "views/theme/mark_painter.h"
#include "views/theme/theme.h"

#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QEvent>
#include <QFileDialog>
#include <QPainter>
#include <QRegularExpression>
#include <QWidget>

namespace nightjar {
namespace {

QString copiedField(const QVariant& value) {
    // A signed number is no formula, and a spreadsheet reads only the ASCII minus.
    static const QRegularExpression signedNumber(R"(\A[+−-]\d[\d.,]*%?\z)");
    QString text = singleLine(value.toString());
    return signedNumber.match(text).hasMatch() ? text.replace(u'−', '-') : spreadsheetText(text);
}

QString selectedText(const QAbstractItemView& view, bool withHeader) {
    QModelIndexList selected = view.selectionModel()->selectedIndexes();
    std::ranges::sort(selected, std::less());
    QStringList header;
    QList<QStringList> rows;
    QModelIndex row;
    for (const QModelIndex& index : selected) {
        if (std::exchange(row, index.siblingAtColumn(0)) != index.siblingAtColumn(0))
            rows.emplace_back();
        rows.last() << copiedField(index.data());
        if (rows.size() == 1)
            header << copiedField(view.model()->headerData(index.column(), Qt::Horizontal));
    }
    if (withHeader && !rows.isEmpty())
        rows.prepend(header);
    QString text;
    for (const QStringList& fields : rows)
        text += fields.join('\t') + '\n';
    return text;
}

class WheelGuard : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject*, QEvent* event) override { return event->type() == QEvent::Wheel; }
};

} // namespace

QLabel* plainLabel(const QString& text, LabelStyle style) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    if (style == LabelStyle::Muted)
        label->setForegroundRole(QPalette::PlaceholderText);
    else if (style != LabelStyle::Normal)
        label->setFont(theme::scaledFont(style == LabelStyle::Title ? 1.7 : 1.1, QFont::DemiBold));
    return label;
}

QLabel* wrappedLabel(const QString& text, LabelStyle style) {
    QLabel* label = plainLabel(text, style);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1);
    return label;
}

QString plainMenuText(const QString& text) {
    return singleLine(text).replace('&', "&&");
}

MarkBadge::MarkBadge(Mark mark, QWidget* parent) : QWidget(parent), m_mark(mark) {
    const int side = fontMetrics().height() + 2;
    setFixedSize(side, side);
}

void MarkBadge::setMark(Mark mark) {
    m_mark = mark;
    setVisible(mark != Mark::None);
    update();
}

void MarkBadge::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    paintMark(painter, QRectF(rect()).center(), height() * 0.8, m_mark);
}

QPushButton* actionButton(QAction* action) {
    const QString text = action->text().remove('&');
    auto* button = new QPushButton(text);
    button->setObjectName(text);
    button->setToolTip(action->shortcut().toString(QKeySequence::NativeText));
    button->setEnabled(action->isEnabled());
    QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    return button;
}

void addCopyAction(QAbstractItemView& view) {
    const auto add = [&view](const QString& name, bool withHeader) {
        return view.addAction(name, &view, [&view, withHeader] {
            if (const QString text = selectedText(view, withHeader); !text.isEmpty())
                QApplication::clipboard()->setText(text);
        });
    };
    QAction* copy = add("Copy", false);
    copy->setShortcut(QKeySequence::Copy);
    copy->setShortcutContext(Qt::WidgetShortcut);
    add("Copy with Column Names", true);
    view.setContextMenuPolicy(Qt::ActionsContextMenu);
}

QString askWhereToSave(QWidget* parent, const QString& suggestedName) {
    const QString extension = QFileInfo(suggestedName).suffix();
    QFileDialog dialog(parent, "Save as " + extension.toUpper(), {}, extension.toUpper() + " (*." + extension + ')');
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(extension);
    dialog.selectFile(suggestedName);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

void ignoreWheel(QWidget& editor) {
    editor.setFocusPolicy(Qt::StrongFocus);
    editor.installEventFilter(new WheelGuard(&editor));
}

} // namespace nightjar
