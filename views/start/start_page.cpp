#include "views/start/start_page.h"

#include "models/ingest/importer.h"
#include "views/theme/theme.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QPushButton>

namespace nightjar {

StartPage::StartPage(QWidget* parent) : QWidget(parent), m_advice(wrappedLabel()) {
    setObjectName("Start page");
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    const auto addButton = [&](const QString& text, void (StartPage::*signal)()) {
        auto* button = new QPushButton(text);
        button->setObjectName(text);
        button->setMinimumSize(150, fontMetrics().height() * 2 + 6);
        connect(button, &QPushButton::clicked, this, signal);
        buttons->addWidget(button);
    };
    addButton("Import files…", &StartPage::importFilesRequested);
    addButton("Import a folder…", &StartPage::importFolderRequested);
    addButton("Follow a folder or URL…", &StartPage::sourceRequested);
    addButton("Explore the sample", &StartPage::sampleRequested);
    buttons->addStretch();

    auto* column = new QVBoxLayout(this);
    column->setSpacing(14);
    const auto addCentred = [&](QLabel* label) {
        label->setAlignment(Qt::AlignCenter);
        column->addWidget(label);
    };
    QLabel* icon = plainLabel();
    icon->setPixmap(theme::applicationIcon().pixmap(72));
    column->addStretch(2);
    addCentred(icon);
    addCentred(plainLabel("Nightjar", LabelStyle::Title));
    m_advice->setObjectName("Start advice");
    addCentred(m_advice);
    column->addLayout(buttons);
    addCentred(wrappedLabel("The sample opens in a database of its own.\n" + sampleCredit(), LabelStyle::Muted));
    column->addStretch(3);
}

void StartPage::setState(State state) {
    m_advice->setText(
        state == State::Unreadable
            ? "This database could not be opened, and was left as it is. File > Open Database chooses another."
            : "This database is empty. Drop a folder of results on this window: nightly reports, the files of\n"
              "benchmark tools, JUnit XML, CSV tables, a data.js history or parity sweeps.");
    for (QWidget* child : findChildren<QWidget*>(Qt::FindDirectChildrenOnly))
        child->setVisible(state != State::Loading);
}

} // namespace nightjar
