#pragma once

#include "models/core/artifact.h"
#include "models/core/build.h"
#include "models/core/history.h"

#include <functional>
#include <memory>

namespace SQLite {
class Database;
}

namespace nightjar {

class BuildParts;

enum class StoreEffect {
    Added,
    Joined, ///< a further part of a stored build
    Revised,
    Unchanged,
};

/// A document as it came in.
struct SourceDocument {
    std::string body;
    std::string digest;
    QString source;
    QString fileDigest{}; ///< for a report that was made from a result file, what that file is known by
};

/// The same content in two projects is two documents.
SourceDocument documentInProject(const QString& project, std::string body, const std::string& digest,
                                 const QString& source);

struct StoredBuild {
    qint64 id = 0;
    StoreEffect effect = StoreEffect::Added;
    QString warning{}; ///< it takes a failure away, or a later revision stands instead
};

struct IncomingPart {
    ArtifactPart place;
    SourceDocument document{}; ///< without a body for a launch's empty folder
};

/// Adds to the store, inside one transaction.
class StoreWriter {
public:
    /// Commits when `work` returns; if it throws, nothing is stored.
    static void transact(const QString& databasePath, const std::function<void(StoreWriter&)>& work);

    /// For a migration that has emptied the tables of results: fills them from the stored reports.
    static void readReportsAgain(SQLite::Database& database);

    /// If `work` throws, what it wrote is undone and the transaction goes on.
    void allOrNothing(const std::function<void()>& work);

    /// What is added from now on belongs to this project and, if it has an origin, can be removed as one import.
    void beginImport(const QString& origin, const QString& project);
    /// Forgets an import that added nothing.
    void endImport(const QString& added);

    StoredBuild addBuild(const Build& build, const SourceDocument& document);
    /// A sentence if a later revision has replaced this stored report, else nothing.
    QString whatStandsInstead(qint64 id, const QString& lane, Timestamp time);
    StoreEffect addMatrix(const SourceDocument& document);
    /// For one whose content has a table of its own. Nothing if it is stored already.
    std::optional<qint64> addDocument(const QString& kind, const SourceDocument& document);
    /// They become the project's, also if an earlier import stored them.
    StoreEffect addBaselines(const SourceDocument& document);
    /// With an id, only that one.
    std::vector<Artifact> artifacts(std::optional<qint64> id = {});
    qint64 addArtifact(const QString& source, Timestamp fileTime, const std::vector<IncomingPart>& parts);
    /// A launch's files take the place of the note that its folder was empty.
    void addParts(qint64 artifactId, const std::vector<IncomingPart>& parts);
    void addReproduction(const Reproduction& run);
    /// The database and its journals. Opening one as a file, and closing it, would drop this process's locks on it.
    bool isOwnFile(const QString& path) const;
    /// For what else belongs in the same transaction.
    SQLite::Database& database();

private:
    struct Statements;
    explicit StoreWriter(Statements& statements) : m_sql(statements) {}

    BuildParts& partsAt(const QString& lane, Timestamp time);
    std::optional<qint64> findDocument(const SourceDocument& document);
    qint64 insertDocument(const QString& kind, const SourceDocument& document);
    void insertContent(qint64 buildId, const Build& build);
    void insertResult(qint64 buildId, const Result& result);

    Statements& m_sql;
    std::optional<qint64> m_importId;
    QString m_project;
};

} // namespace nightjar
