#include "views/profile/profile_window.h"

#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/experiments/bisection/shell.h"
#include "models/report/profile_report.h"
#include "views/profile/profile_charts.h"
#include "views/widgets/controls.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDesktopServices>
#include <QFileInfo>
#include <QHeaderView>
#include <QMenu>
#include <QPlainTextEdit>
#include <QThread>
#include <QTreeWidget>

#include <cmath>

namespace nightjar {
namespace {

enum ProfileColumn {
    NameColumn,
    PartColumn,
    BeforeColumn,
    AfterColumn,
    ChangeColumn,
    CallsBeforeColumn,
    CallsAfterColumn
};

class ProfileItem : public QTreeWidgetItem {
public:
    explicit ProfileItem(const ProfileNode& shown) : node(shown) {
        constexpr qsizetype longestToolTip = 1200;
        setText(NameColumn, singleLine(node.name));
        setToolTip(NameColumn, plainToolTip(node.fullName.left(longestToolTip)));
        setText(PartColumn, nameOf(node.part));
        for (const ProfileColumn column :
             {BeforeColumn, AfterColumn, ChangeColumn, CallsBeforeColumn, CallsAfterColumn}) {
            const double value = valueIn(column);
            const QString sign = column != ChangeColumn || std::abs(value) < 0.0005 ? "" : value < 0 ? "−" : "+";
            if (value != 0)
                setText(column, column > ChangeColumn ? QString::number(std::round(10 * value) / 10, 'g', 9)
                                                      : sign + QString::number(std::abs(value), 'f', 3) + " ms");
            setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        }
        for (const ProfileNode& child : node.children)
            addChild(new ProfileItem(child));
    }

    bool operator<(const QTreeWidgetItem& other) const override {
        const int column = treeWidget()->sortColumn();
        return column < BeforeColumn
                   ? text(column) < other.text(column)
                   : std::abs(valueIn(column)) < std::abs(static_cast<const ProfileItem&>(other).valueIn(column));
    }

    const ProfileNode& node;

private:
    double valueIn(int column) const {
        return std::array{node.ms.before, node.ms.after, node.changeMs(), node.calls.before, node.calls.after}.at(
            column - BeforeColumn);
    }
};

QPushButton* plainButton(const QString& text) {
    auto* button = new QPushButton(text);
    button->setObjectName(QString(text).remove('&'));
    button->setAutoDefault(false);
    return button;
}

} // namespace

ProfileWindow::ProfileWindow(const QString& activity, Load load, QWidget* parent)
    : QDialog(parent, Qt::Window),
      m_badge(new MarkBadge),
      m_headline(wrappedLabel(activity, LabelStyle::Heading)),
      m_sides(wrappedLabel({}, LabelStyle::Muted)),
      m_notes(wrappedLabel({}, LabelStyle::Muted)),
      m_log(new QPlainTextEdit),
      m_waterfall(new Waterfall),
      m_tree(new QTreeWidget),
      m_timelines(new StepTimelines),
      m_swap(plainButton("&Swap Sides")),
      m_copy(plainButton("&Copy as Text")),
      m_raw(plainButton("Open in &Perfetto")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setObjectName("Profile");
    setWindowTitle("Profile – Nightjar");
    m_headline->setObjectName("Profile headline");
    m_notes->setObjectName("Profile notes");
    m_log->setAccessibleName("Log");
    m_log->setReadOnly(true);
    m_log->setMaximumBlockCount(5000);
    m_tree->setObjectName("Operators and kernels");
    m_tree->setAccessibleName("Operators and kernels");
    m_tree->setHeaderLabels({"Operator or kernel", "Part", "Before", "After", "Change", "Calls before", "Calls after"});
    m_tree->setUniformRowHeights(true);
    m_tree->setSortingEnabled(true);
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_tree->header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);
    m_raw->setMenu(new QMenu(m_raw));
    QPushButton* close = plainButton("Close");

    auto* top = new QHBoxLayout;
    top->addWidget(m_badge, 0, Qt::AlignTop);
    top->addWidget(m_headline, 1);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(m_notes, 1);
    for (QPushButton* button : {m_swap, m_copy, m_raw, close})
        bottom->addWidget(button, 0, Qt::AlignBottom);
    auto* column = new QVBoxLayout(this);
    column->addLayout(top);
    column->addWidget(m_sides);
    column->addWidget(m_log, 1);
    column->addWidget(m_waterfall);
    column->addWidget(m_tree, 1);
    column->addWidget(m_timelines);
    column->addLayout(bottom);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_waterfall, m_tree, m_timelines, m_swap, m_copy, m_raw})
        widget->hide();

    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_copy, &QPushButton::clicked, this, [this] { QApplication::clipboard()->setText(m_text); });
    connect(m_swap, &QPushButton::clicked, this, [this] {
        std::ranges::reverse(m_profiles);
        compare();
    });
    connect(m_tree, &QTreeWidget::itemSelectionChanged, this, [this] {
        const auto* item = static_cast<const ProfileItem*>(m_tree->selectedItems().value(0));
        m_timelines->stress(item != nullptr ? &item->node : nullptr);
    });

    m_worker.reset(QThread::create([this, work = std::move(load)] {
        const auto deliver = [this](auto action) {
            QMetaObject::invokeMethod(this, std::move(action), Qt::QueuedConnection);
        };
        Shell shell(&m_stop,
                    [&](const QString& text) { deliver([this, text] { m_log->appendPlainText(text.trimmed()); }); });
        try {
            deliver([this, profiles = work(shell, [this] {
                               if (m_stop)
                                   throw Stopped();
                           })] {
                m_profiles = profiles;
                compare();
            });
        } catch (const std::exception& error) {
            deliver([this, message = QString::fromUtf8(error.what())] {
                m_badge->setMark(Mark::Fail);
                m_headline->setText(message);
            });
        }
    }));
    m_worker->start();
    resize(1180, 690);
    show();
}

ProfileWindow::~ProfileWindow() {
    m_stop = true;
    m_worker->wait();
    m_tree->disconnect(this);
    m_tree->clear();
}

void ProfileWindow::compare() {
    m_tree->clear();
    if (m_profiles.empty())
        return m_headline->setText("There are no traces to show.");
    if (m_profiles.size() == 1) {
        const ProfileSide side = describeProfile(m_profiles.front());
        m_headline->setText(profileHeadline(side));
        m_text = profileLines(side).join('\n');
        m_nodes = treeOf(side);
        return showContent({{"Trace", side}}, side.notes);
    }
    try {
        const ProfileDiff diff = compareProfiles(m_profiles.front(), m_profiles.back());
        m_badge->setMark(diff.judgement == Judgement::Worse    ? Mark::Worse
                         : diff.judgement == Judgement::Better ? Mark::Better
                         : diff.judgement == Judgement::Same   ? Mark::Same
                                                               : Mark::Unclear);
        m_headline->setText(profileHeadline(diff));
        m_text = profileLines(diff).join('\n');
        m_nodes = diff.tree;
        m_waterfall->setDiff(diff);
        m_waterfall->setVisible(diff.isComparable);
        showContent({{"Before", diff.before}, {"After", diff.after}}, profileNotes(diff));
    } catch (const InputError& error) {
        m_badge->setMark(Mark::Fail);
        m_headline->setText(error.message());
    }
}

void ProfileWindow::showContent(const std::vector<std::pair<QString, ProfileSide>>& sides, const QStringList& notes) {
    QStringList names;
    std::vector<std::pair<QString, std::shared_ptr<const Trace>>> timelines;
    m_raw->menu()->clear();
    for (const auto& [title, side] : sides) {
        names << title + ": " + singleLine(side.label);
        if (!side.trace->hasOnlyTotals())
            timelines.emplace_back(title, side.trace);
        const QString path = side.trace->source;
        const bool isThere = QFileInfo(path).isFile();
        if (side.trace->format == TraceFormat::PyTorch)
            m_raw->menu()
                ->addAction(
                    title + ": " +
                        plainMenuText(isThere ? QFileInfo(path).fileName() : path + " (in an archive, or gone)"),
                    this, [this, path] { offerRawFile(path); })
                ->setEnabled(isThere);
    }
    m_sides->setText(names.join("     "));
    m_notes->setText(notes.join(' '));
    m_timelines->setSides(timelines);
    m_timelines->setVisible(!timelines.empty());
    m_raw->setVisible(!m_raw->menu()->isEmpty());
    m_swap->setVisible(sides.size() > 1);
    m_copy->show();
    m_log->hide();
    fillTree(sides.size() > 1);
}

void ProfileWindow::fillTree(bool isDiff) {
    QList<QTreeWidgetItem*> items;
    items.reserve(std::ssize(m_nodes));
    for (const ProfileNode& node : m_nodes)
        items << new ProfileItem(node);
    m_tree->addTopLevelItems(items);
    for (const ProfileColumn column : {BeforeColumn, ChangeColumn, CallsBeforeColumn})
        m_tree->setColumnHidden(column, !isDiff);
    if (!isDiff) {
        m_tree->headerItem()->setText(AfterColumn, "Time");
        m_tree->headerItem()->setText(CallsAfterColumn, "Calls");
    }
    m_tree->sortByColumn(isDiff ? ChangeColumn : AfterColumn, Qt::DescendingOrder);
    m_tree->expandItem(m_tree->topLevelItem(0));
    m_tree->show();
    m_tree->setFocus();
}

void ProfileWindow::offerRawFile(const QString& path) {
    // A web page cannot be handed a file, so the user opens it there. Perfetto reads it in the browser.
    QApplication::clipboard()->setText(path);
    QDesktopServices::openUrl(QUrl("https://ui.perfetto.dev"));
    m_notes->setText("In Perfetto, choose Open trace file, and paste the path, which is on the clipboard: " + path);
}

} // namespace nightjar
