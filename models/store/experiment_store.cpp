#include "models/store/experiment_store.h"

#include "models/store/database.h"
#include "models/store/sql_values.h"

namespace nightjar {

void saveExperiment(SQLite::Database& database, const QString& id, Timestamp started, const std::string& document) {
    SQLite::Statement save(database, "INSERT INTO experiments (id, started_at, document) VALUES (?, ?, ?) "
                                     "ON CONFLICT (id) DO UPDATE SET document = excluded.document");
    sql::bound(save, id, started, document).exec();
}

void addExperimentStep(SQLite::Database& database, const QString& id, const ExperimentStep& step) {
    SQLite::Statement insert(database, "INSERT INTO experiment_steps (experiment_id, stage, candidate, kind, value, "
                                       "problem, seconds) VALUES (?, ?, ?, ?, ?, ?, ?)");
    sql::bound(insert, id, step.stage, step.candidate, nameOf(step.kind), step.value, step.problem, step.seconds)
        .exec();
}

std::vector<StoredExperiment> loadExperiments(const QString& databasePath) {
    std::vector<StoredExperiment> experiments;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        SQLite::Statement query(database, "SELECT id, started_at, document FROM experiments ORDER BY started_at");
        SQLite::Statement steps(database, "SELECT stage, candidate, kind, value, problem, seconds "
                                          "FROM experiment_steps WHERE experiment_id = ? ORDER BY id");
        const auto column = [&](int index) { return steps.getColumn(index); };
        while (query.executeStep()) {
            StoredExperiment experiment{
                sql::text(query.getColumn(0)), sql::time(query.getColumn(1)), query.getColumn(2).getString(), {}};
            for (sql::bound(steps, experiment.id); steps.executeStep();) {
                experiment.steps.push_back({column(0).getInt(), column(1).getInt(),
                                            fromName<StepKind>(sql::text(column(2))).value_or(StepKind::Unusable),
                                            sql::number(column(3)).value_or(0), sql::text(column(4)),
                                            column(5).getDouble()});
            }
            experiments.push_back(std::move(experiment));
        }
    });
    return experiments;
}

} // namespace nightjar
