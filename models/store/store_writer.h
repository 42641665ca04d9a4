#pragma once

#include "models/domain/build.h"
#include "models/domain/reproduction.h"

#include <functional>
#include <memory>

namespace nightjar {

/// A document as it came in.
struct SourceDocument {
    std::string body;
    std::string digest;
    QString source;
};

enum class StoreEffect { Added, Revised, Unchanged };

struct StoredBuild {
    qint64 id = 0;
    StoreEffect effect = StoreEffect::Added;
};

/// Adds to the store, inside one transaction.
class StoreWriter {
public:
    /// Commits when `work` returns; if it throws, nothing is stored.
    static void transact(const QString& databasePath, const std::function<void(StoreWriter&)>& work);

    /// If `work` throws, what it wrote is undone and the transaction goes on.
    void allOrNothing(const std::function<void()>& work);

    StoredBuild addBuild(const Build& build, const SourceDocument& document);
    StoreEffect addParityReport(const SourceDocument& document);
    void addReproduction(const Reproduction& run);

private:
    struct Statements;
    explicit StoreWriter(Statements& statements) : m_sql(statements) {}

    std::optional<qint64> findDocument(const SourceDocument& document);
    qint64 insertDocument(const QString& kind, const SourceDocument& document);
    void insertResult(qint64 buildId, const Result& result);

    Statements& m_sql;
};

} // namespace nightjar
