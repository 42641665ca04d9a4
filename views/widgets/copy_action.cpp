#include "views/widgets/copy_action.h"

#include "models/summary/csv.h"
#include "models/summary/document.h"

#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QRegularExpression>

namespace nightjar {

namespace {

QString copiedField(const QVariant& value) {
    // A signed number is no formula, and a spreadsheet reads only the ASCII minus.
    static const QRegularExpression signedNumber(R"(\A[+−-]\d[\d.,]*%?\z)");
    QString text = doc::singleLine(value.toString());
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

} // namespace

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

} // namespace nightjar
