#include "models/workspace/store_reader.h"

#include "models/store/database.h"
#include "models/store/history_loader.h"

#include <thread>

namespace nightjar {
namespace {

/// So many nights of a hundred cells are read in a third of a second.
constexpr int nightsShownFirst = 1000;

/// A smaller history is analysed so soon that showing it first would only flicker.
bool isSlowToAnalyse(const History& history) {
    constexpr qsizetype fewestRows = 10'000;
    qsizetype rows = 0;
    for (const Build& build : history.builds)
        rows += build.results.size();
    return rows >= fewestRows;
}

} // namespace

AnalysisPtr StoreReader::read(const QString& databasePath, const Preview& preview) {
    if (std::exchange(m_path, databasePath) != databasePath)
        m_last = std::make_shared<Analysis>();
    m_generation = 0; // a store that cannot even be opened is read once it can be

    m_generation = storeGeneration(databasePath);
    HistoryPtr history =
        loadHistory(databasePath, *m_last->history, preview ? std::optional(nightsShownFirst) : std::nullopt);
    if (history->isPartial) {
        preview(history);
        // Loading takes one core, and findings are shown only once their ids are stored.
        const std::jthread check(verifyAheadOfWriting, databasePath);
        history = loadHistory(databasePath, *history);
    }
    m_generation = history->generation;
    if (preview && isSlowToAnalyse(*history))
        preview(history);
    m_last = analyseStored(databasePath, history, *m_last);
    return m_last;
}

bool StoreReader::isOutdated(const QString& databasePath) const {
    return storeGeneration(databasePath) != m_generation;
}

} // namespace nightjar
