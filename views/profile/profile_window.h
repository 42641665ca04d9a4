#pragma once

#include "models/analysis/profiles/profile_diff.h"

#include <QDialog>

#include <atomic>

class QLabel;
class QPlainTextEdit;
class QThread;
class QTreeWidget;

namespace nightjar {

class MarkBadge;
class Shell;
class StepTimelines;
class Waterfall;

/// One profile, or the difference between two. It is a window of its own, since it needs no history.
class ProfileWindow : public QDialog {
public:
    /// Runs on a worker thread, and gives one profile or two. `checkStop` throws once the window is closed.
    using Load = std::function<std::vector<Profile>(Shell& shell, const std::function<void()>& checkStop)>;

    /// Shows itself, and is deleted when it is closed.
    ProfileWindow(const QString& activity, Load load, QWidget* parent);
    ~ProfileWindow() override;

private:
    void compare();
    void showContent(const std::vector<std::pair<QString, ProfileSide>>& sides, const QStringList& notes);
    void fillTree(bool isDiff);
    void offerRawFile(const QString& path);

    std::atomic<bool> m_stop = false;
    std::unique_ptr<QThread> m_worker;
    std::vector<Profile> m_profiles;
    std::vector<ProfileNode> m_nodes;
    MarkBadge* m_badge;
    QLabel* m_headline;
    QLabel* m_sides;
    QLabel* m_notes;
    QPlainTextEdit* m_log;
    Waterfall* m_waterfall;
    QTreeWidget* m_tree;
    StepTimelines* m_timelines;
    QPushButton* m_swap;
    QPushButton* m_copy;
    QPushButton* m_raw;
    QString m_text;
};

} // namespace nightjar
