#pragma once

#include "app/window/main_window.h"
#include "tests/support/synthetic.h"

class QAbstractItemView;

namespace nightjar::test {

/// The real window on an empty database, driven by mouse and keyboard.
class WindowTest : public testing::Test {
protected:
    void SetUp() override;

    template <typename Widget>
    Widget& find(const QString& name) const {
        auto* widget = window.findChild<Widget*>(name);
        if (widget == nullptr)
            throw std::logic_error("the window has no " + name.toStdString());
        return *widget;
    }

    /// Of a label or a text view.
    QString text(const QString& name) const;
    void click(const QString& name) const;
    static void clickItem(QAbstractItemView& view, int row, int column);
    void choose(const QString& comboBox, const QString& itemStart) const;
    void openPage(const QString& name) const;
    void drop(const QString& path);
    void waitForReload();
    void importAndWait(const std::vector<Json>& reports);

    Scratch scratch;
    MainWindow window;
};

} // namespace nightjar::test
