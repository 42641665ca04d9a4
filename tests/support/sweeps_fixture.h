#pragma once

#include "models/ingest/importer.h"
#include "models/store/history_loader.h"
#include "tests/support/synthetic_sweep.h"

namespace nightjar::test {

inline const std::string moePoint = "/points/moe_layer0.forward";

class Sweeps : public testing::Test {
protected:
    ImportReport import(const QString& path) const { return importPaths(scratch.database(), {path}); }

    std::vector<Artifact> stored() const { return loadHistory(scratch.database())->artifacts; }

    /// Imports it from a folder of its own.
    Artifact add(const SyntheticSweep& sweep) {
        const qint64 id = import(sweep.write(scratch, "sweep" + QString::number(++folders))).artifactIds.at(0);
        return *loadHistory(scratch.database())->artifactWithId(id);
    }

    Scratch scratch;
    int folders = 0;
};

} // namespace nightjar::test
