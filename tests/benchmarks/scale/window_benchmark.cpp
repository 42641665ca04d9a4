// Opens the real window on a copy of a database, and prints how long it takes to answer, painting included.
//
//     window_benchmark DATABASE [FOLDER_FOR_SCREENSHOTS]

#include "app/window/main_window.h"
#include "models/core/statistics.h"
#include "views/charts/chart_grid.h"
#include "views/charts/chart_view.h"
#include "views/theme/theme.h"
#include "views/trends/trends_page.h"

#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QElapsedTimer>
#include <QLineEdit>
#include <QScrollBar>
#include <QTableView>
#include <QTemporaryDir>
#include <QTest>

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace nightjar {
namespace {

void finishPainting() {
    // A layout asks for a paint, and a zero timer for a layout.
    for (int round = 0; round < 3; ++round)
        QCoreApplication::processEvents();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void waitUntil(const std::function<bool()>& condition) {
    while (!condition())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

/// Prints the median and the worst, by the clock and in the processor time of all threads.
void measure(const QString& name, int repeats, const std::function<void(int)>& action) {
    std::vector<double> wallMs;
    std::vector<double> cpuMs;
    for (int i = 0; i < repeats; ++i) {
        QElapsedTimer wall;
        wall.start();
        const std::clock_t cpu = std::clock();
        action(i);
        finishPainting();
        cpuMs.push_back(1e3 * static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC);
        wallMs.push_back(static_cast<double>(wall.nsecsElapsed()) / 1e6);
    }
    fmt::print("{:<42}{:>12.0f}{:>12.0f}{:>12.0f}{:>12.0f}\n", name.toStdString(), median(wallMs),
               std::ranges::max(wallMs), median(cpuMs), std::ranges::max(cpuMs));
}

class WindowBenchmark {
public:
    explicit WindowBenchmark(QString screenshots) : m_screenshots(std::move(screenshots)) {}

    void launch(const QString& database, const QString& label) {
        m_window.reset();
        measure("launch to the newest nights, " + label, 1, [&](int) {
            m_window = std::make_unique<MainWindow>();
            m_window->openDatabase(database);
            m_window->show();
            waitUntil([&] { return !workspace().history().isEmpty() || !workspace().isLoading(); });
        });
        photograph("launch");
        measure("then to all its nights, " + label, 1,
                [&](int) { waitUntil([&] { return !workspace().history().isPartial; }); });
        measure("then to findings, " + label, 1, [&](int) { waitUntil([&] { return !workspace().isLoading(); }); });
    }

    Workspace& workspace() { return m_window->workspace(); }

    void usePages() {
        measureFiltersAndSelection("Overview");
        measureScrolling("Overview", *find<QAbstractScrollArea>("Findings").verticalScrollBar());
        if (const auto finding = workspace().analysis().findings.begin();
            finding != workspace().analysis().findings.end()) {
            measure("triage note, stored and shown", repeats, [&, id = finding->id](int i) {
                workspace().edit(TriageEdit{id, {.note = QString::number(i)}});
                waitUntil([&] { return !workspace().isLoading(); });
            });
        }
        useTrends();
        measureFiltersAndSelection("Verdicts");
        measureScrolling("Verdicts", *find<QTableView>("Verdict grid").horizontalScrollBar());
        measureZoom("Verdicts", "Verdict charts");
        measure("Verdicts: sort by failures", repeats,
                [&](int i) { find<QComboBox>("Cell order").setCurrentIndex(2 + i % 2); });
        measureFiltersAndSelection("Compare");
        measure("Compare: other side", repeats, [&](int i) { find<QComboBox>("Before").setCurrentIndex(i % 2); });
    }

private:
    static constexpr int repeats = 9;

    template <typename Object>
    Object& find(const QString& name) const {
        auto* found = m_window->findChild<Object*>(name);
        if (found == nullptr)
            qFatal("the window has no %s", qPrintable(name));
        return *found;
    }

    void photograph(const QString& name) const {
        if (!m_screenshots.isEmpty())
            m_window->grab().save(m_screenshots + '/' + name + ".png");
    }

    void useTrends() {
        measureFiltersAndSelection("Trends");
        measureScrolling("Trends", *find<ChartGrid>("Trend charts").verticalScrollBar());
        measureZoom("Trends", "Trend charts");
        measure("Trends by ROCm: open", 1, [&](int) { find<QComboBox>("X axis").setCurrentIndex(2); });
        measureZoom("Trends by ROCm", "Trend charts");
        find<QComboBox>("X axis").setCurrentIndex(0);
        finishPainting();
        measure("Trends, all overlaid: open", 1, [&](int) { find<QComboBox>("Arrangement").setCurrentIndex(1); });
        measureZoom("Trends, all overlaid", "Trend charts");
        measure("Trends, 16 overlaid: open", 1, [&](int) {
            m_window->findChild<TrendsPage*>()->showMetric(workspace().cells().mid(0, 16), stepTimeMetric);
        });
        measureZoom("Trends, 16 overlaid", "Trend charts");
    }

    void measureFiltersAndSelection(const QString& page) {
        // A page that is up to date would have nothing to do.
        find<QAction>("Runs").trigger();
        emit workspace().viewChanged();
        finishPainting();
        measure(page + ": open", 1, [&](int) { find<QAction>(page).trigger(); });
        photograph(page);
        const QString typed = workspace().cells().last().left(repeats);
        auto& text = find<QLineEdit>("Filter text");
        measure(page + ": type in the filter", repeats, [&](int i) { text.setText(typed.left(i + 1)); });
        text.clear();
        finishPainting();
        const BuildList builds = workspace().builds();
        const QStringList cells = workspace().cells();
        measure(page + ": select", repeats, [&](int i) {
            workspace().select({builds.at(i * builds.size() / repeats)->id, cells.at(i % cells.size())});
        });
    }

    static void measureScrolling(const QString& page, QScrollBar& bar) {
        measure(page + ": scroll a screen", repeats, [&](int i) { bar.setValue((i + 1) % 4 * bar.pageStep()); });
        bar.setValue(0);
        finishPainting();
    }

    void measureZoom(const QString& page, const QString& grid) {
        auto* chart = find<ChartGrid>(grid).findChild<ChartView*>();
        photograph(page);
        measure(page + ": zoom", 2 * repeats,
                [&](int i) { QTest::keyClick(chart, i % 12 < 6 ? Qt::Key_Plus : Qt::Key_Minus); });
        photograph(page + " zoomed");
        chart->resetZoom();
        finishPainting();
    }

    QString m_screenshots;
    std::unique_ptr<MainWindow> m_window;
};

} // namespace
} // namespace nightjar

int main(int argc, char** argv) {
    const QTemporaryDir home;
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"})
        qputenv(variable, home.path().toUtf8());
    const QApplication application(argc, argv);
    const QStringList arguments = QApplication::arguments();
    const QString database = home.filePath("copy.sqlite");
    if (!QFile::copy(arguments.value(1), database)) {
        qCritical("usage: window_benchmark DATABASE [FOLDER_FOR_SCREENSHOTS]");
        return 2;
    }
    nightjar::theme::apply({});
    fmt::print("{:<42}{:>12}{:>12}{:>12}{:>12}\n", "ms", "wall median", "wall worst", "CPU median", "CPU worst");
    nightjar::WindowBenchmark benchmark(arguments.value(2));
    benchmark.launch(database, "no cache");
    benchmark.launch(database, "cached");
    if (benchmark.workspace().cells().isEmpty()) {
        qCritical("the database holds no nights");
        return 2;
    }
    benchmark.usePages();
}
