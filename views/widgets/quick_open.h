#pragma once

#include <QDialog>

#include <functional>
#include <vector>

class QLabel;
class QLineEdit;
class QTreeWidget;

namespace nightjar {

/// Type a few words, and press Enter on what they find. It deletes itself when closed.
class QuickOpen : public QDialog {
    Q_OBJECT

public:
    struct Entry {
        QString kind;
        QString name;
        QString detail;
        std::function<void()> open;
    };

    QuickOpen(std::vector<Entry> entries, QWidget* parent);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void listMatches();
    void openCurrent();

    std::vector<Entry> m_entries;
    std::vector<const Entry*> m_matches;
    QLineEdit* m_words;
    QTreeWidget* m_list;
    QLabel* m_count;
};

} // namespace nightjar
