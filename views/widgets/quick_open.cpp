#include "views/widgets/quick_open.h"

#include "models/analysis/selector.h"
#include "models/core/wording.h"
#include "views/theme/theme.h"
#include "views/widgets/controls.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QTimer>
#include <QTreeWidget>
#include <QVBoxLayout>

#include <algorithm>
#include <limits>
#include <map>

namespace nightjar {

QuickOpen::QuickOpen(std::vector<Entry> entries, QWidget* parent)
    : QDialog(parent),
      m_entries(std::move(entries)),
      m_words(new QLineEdit),
      m_list(new QTreeWidget),
      m_count(plainLabel({}, LabelStyle::Muted)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Go to");
    const int character = fontMetrics().averageCharWidth();
    resize(character * 135, fontMetrics().height() * 26);

    m_words->setObjectName("Go to");
    m_words->setAccessibleName("Go to");
    m_words->setPlaceholderText("A cell, a date, a commit, a finding or a command");
    m_list->setObjectName("Matches");
    m_list->setAccessibleName("Matches");
    m_list->setColumnCount(3);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->header()->resizeSection(0, character * 12);
    m_list->header()->resizeSection(1, character * 62);

    auto* column = new QVBoxLayout(this);
    column->addWidget(m_words);
    column->addWidget(m_list);
    column->addWidget(m_count);

    connect(m_words, &QLineEdit::textChanged, this, &QuickOpen::listMatches);
    connect(m_words, &QLineEdit::returnPressed, this, &QuickOpen::openCurrent);
    connect(m_list, &QTreeWidget::itemClicked, this, &QuickOpen::openCurrent);
    listMatches();
}

void QuickOpen::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key != Qt::Key_Up && key != Qt::Key_Down && key != Qt::Key_PageUp && key != Qt::Key_PageDown)
        return QDialog::keyPressEvent(event);
    // Past QApplication, which would hand a key that the list ignores back to this dialog.
    static_cast<QObject*>(m_list)->event(event);
}

void QuickOpen::listMatches() {
    constexpr std::size_t mostListed = 100;
    const Filter words{.text = m_words->text().trimmed()};
    // What is called so comes before what only mentions it, and a short name before a long one.
    std::multimap<qsizetype, const Entry*> ranked;
    for (const Entry& entry : m_entries) {
        if (!words.text.isEmpty() && words.admitsName(entry.name))
            ranked.emplace(entry.name.size(), &entry);
        else if (words.admitsName(entry.kind + ' ' + entry.name + ' ' + entry.detail))
            ranked.emplace(std::numeric_limits<qsizetype>::max(), &entry);
    }
    m_matches.clear();
    for (const auto& [rank, entry] : ranked)
        m_matches.push_back(entry);
    m_count->setText(
        m_matches.empty() ? "Nothing matches."
        : m_matches.size() > mostListed
            ? QString("The first %1 of %2. Type more to narrow them.").arg(mostListed).arg(m_matches.size())
            : "Enter opens, Esc closes.");
    m_matches.resize(std::min(m_matches.size(), mostListed));

    m_list->clear();
    for (const Entry* entry : m_matches) {
        auto* item = new QTreeWidgetItem(m_list, {entry->kind, singleLine(entry->name), singleLine(entry->detail)});
        for (const int column : {0, 2})
            item->setForeground(column, theme::muted());
    }
    m_list->setCurrentItem(m_list->topLevelItem(0));
}

void QuickOpen::openCurrent() {
    const int row = m_list->currentIndex().row();
    if (row < 0)
        return;
    // Once the window has the focus back, since a command may move it or open a dialog.
    QTimer::singleShot(0, parentWidget(), m_matches.at(row)->open);
    accept();
}

} // namespace nightjar
