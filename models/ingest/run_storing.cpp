#include "models/ingest/run_storing.h"

#include "models/core/wording.h"
#include "models/ingest/result_import.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/store/build_loader.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

namespace nightjar {
namespace {

using namespace std::chrono_literals;

Json reportIn(const FoundRun& run) {
    return parseJson({qUncompress(run.report).toStdString(), {}});
}

/// Whether it holds every value of the earlier one, and more: a log that was read while it was being written.
bool continues(const Build& later, const Build& earlier) {
    const RowIndex rows(later.results);
    qsizetype measured = 0;
    for (const Result& old : earlier.results) {
        const qsizetype place = rows.placeOf(old.cell);
        for (const auto& [metric, value] : old.measurements) {
            if (place < 0 || later.results[place].measured(metric.name) != value)
                return false;
        }
        measured += old.measurements.metrics().isEmpty() ? 0 : 1;
    }
    return measured > 0 &&
           measured < std::ranges::count_if(
                          later.results, [](const Result& row) { return !row.measurements.metrics().isEmpty(); });
}

/// What result files have put into one lane, and so where a further one belongs.
class LaneOfRuns {
public:
    LaneOfRuns(SQLite::Database& database, const QString& lane) : m_database(database), m_lane(lane) {
        for (const BuildPart& part : listResultReports(database, lane)) {
            const Build& build = part.build;
            note({build.id, build.generatedAt, build.source, part.fileDigest.section(' ', 0, 0),
                  part.fileDigest.section(' ', 1), build.commit.id, machineOf(build), false});
        }
    }

    struct Stored {
        qint64 id = 0;
        Timestamp time;
        QString source;
        QString digest;
        QString dateInName;
        QString commit;
        Properties machine;
        bool isOfThisImport = true;
    };

    void note(Stored stored) {
        const Stored& kept = m_stored.emplace_back(std::move(stored));
        m_byDigest[kept.digest].push_back(&kept);
        m_lastOfSource[kept.source] = &kept;
        m_byTime[kept.time].push_back(&kept);
        if (!kept.isOfThisImport)
            m_earlierTimes.insert(kept.time);
    }

    bool isAlone(const Stored& stored) const { return m_byTime.at(stored.time).size() == 1; }

    /// The stored run that this is, or is a copy of. Null if it is a new one, even if it says the same.
    const Stored* originalOf(const FoundRun& run) const {
        const auto same = m_byDigest.constFind(run.digest);
        if (same == m_byDigest.constEnd())
            return nullptr;
        const Stored* newest = same->back();
        if (run.statesTime() || run.isOfHistory)
            return newest;
        if (!run.dateInName.isEmpty()) {
            const auto found = std::ranges::find_if(*same, [&](const Stored* one) {
                return one->dateInName.isEmpty() || one->dateInName == run.dateInName;
            });
            return found == same->end() ? nullptr : *found;
        }
        const Stored* last = m_lastOfSource.value(run.source);
        const bool hasComeBack = last != nullptr && last->digest != run.digest && run.time > last->time;
        const bool isAnotherNight =
            run.mayRecur && same->front()->isOfThisImport && run.time - newest->time > longestPauseInRun;
        return hasComeBack || isAnotherNight ? nullptr : newest;
    }

    /// That of the build from an earlier import which these new runs revise or complete.
    std::optional<Timestamp> earlierBuildFor(const RunGroup& fresh, const Stored* companion) {
        if (fresh.dated->isOfHistory || fresh.dated->dating == Dating::Option)
            return std::nullopt;
        for (const FoundRun* run : fresh.runs) {
            const Stored* last = m_lastOfSource.value(run->source);
            if (last != nullptr && fresh.mayShareRunWith(last->commit, last->machine) && isSameFile(*run, *last))
                return last->time;
        }
        std::vector<Timestamp> times(m_earlierTimes.lower_bound(fresh.time() - longestPauseInRun),
                                     m_earlierTimes.upper_bound(fresh.time() + longestPauseInRun));
        const auto nearest =
            std::ranges::min_element(times, {}, [&](Timestamp time) { return abs(time - fresh.time()); });
        if (companion != nullptr && hasRoomFor(companion->time, fresh))
            return companion->time;
        return nearest != times.end() && hasRoomFor(*nearest, fresh) ? std::optional(*nearest) : std::nullopt;
    }

    /// Lane and time identify a build, so another run of the same moment comes a microsecond later.
    Timestamp freeTimeFor(const RunGroup& group) {
        const auto isTaken = [&](Timestamp time) {
            const auto there = m_byTime.find(time);
            return there != m_byTime.end() && std::ranges::any_of(there->second, [&](const Stored* one) {
                       return !areOtherMachines(one->machine, group.machine) &&
                              (!group.dated->statesTime() || !mayBeSameCommit(one->commit, group.commit));
                   });
        };
        // The groups come oldest first, so the search goes on where the last one ended.
        Timestamp time = group.dated->statesTime() ? group.time() : std::max(group.time(), m_lastInferred);
        while (isTaken(time))
            time += 1us;
        m_lastInferred = group.dated->statesTime() ? m_lastInferred : time;
        return time;
    }

private:
    /// Read again with other options, or after it has grown.
    bool isSameFile(const FoundRun& run, const Stored& last) {
        if (run.time == last.time)
            return true;
        if (abs(run.time - last.time) > longestPauseInRun)
            return false;
        const Build later = readNightlyReport(reportIn(run)).build;
        return std::ranges::any_of(partsAt(last.time).all(), [&](const BuildPart& part) {
            return part.replacedBy == nullptr && part.build.source == run.source && continues(later, part.build);
        });
    }

    bool hasRoomFor(Timestamp time, const RunGroup& group) {
        const auto& there = m_byTime.at(time);
        if (!std::ranges::all_of(there,
                                 [&](const Stored* one) { return group.mayShareRunWith(one->commit, one->machine); }))
            return false;
        std::unordered_set<std::size_t> held;
        for (const BuildPart& part : partsAt(time).all()) {
            const ResultKeys keys = keysOf(part.build);
            held.insert(keys.held.begin(), keys.held.end());
        }
        return std::ranges::none_of(group.runs, [&](const FoundRun* run) {
            return std::ranges::any_of(run->keys.excluded, [&](std::size_t key) { return held.contains(key); });
        });
    }

    const BuildParts& partsAt(Timestamp time) {
        if (const auto state = std::pair(time, m_byTime.at(time).size()); !m_parts || m_partsOf != state) {
            m_partsOf = state;
            loadParts(m_database, listReports(m_database, m_lane, time), m_parts.emplace());
        }
        return *m_parts;
    }

    SQLite::Database& m_database;
    QString m_lane;
    std::deque<Stored> m_stored;
    QHash<QString, std::vector<const Stored*>> m_byDigest;
    QHash<QString, const Stored*> m_lastOfSource;
    std::map<Timestamp, std::vector<const Stored*>> m_byTime;
    std::set<Timestamp> m_earlierTimes;
    Timestamp m_lastInferred = Timestamp::min();
    std::optional<BuildParts> m_parts;
    std::pair<Timestamp, std::size_t> m_partsOf{}; ///< their time, and how many there were
};

QString datingText(Dating dating) {
    return dating == Dating::Name ? "the date in the file's name" : "the file's modification time";
}

class RunStoring {
public:
    RunStoring(const QString& project, const ResultOptions& options, StoreWriter& writer, ImportReport& report)
        : m_project(project), m_options(options), m_writer(writer), m_report(report) {}

    void store(RunGroup group) {
        const QString name = laneInProject(m_project, group.dated->lane);
        LaneOfRuns& lane = m_lanes.try_emplace(name, m_writer.database(), name).first->second;
        Properties machine = machineIn(m_options.properties);
        machine.insert(group.machine);
        group.machine = machine;

        RunGroup fresh = group;
        const LaneOfRuns::Stored* companion = nullptr;
        std::erase_if(fresh.runs, [&](const FoundRun* run) {
            const LaneOfRuns::Stored* original = lane.originalOf(*run);
            companion = original != nullptr ? original : companion;
            return original != nullptr;
        });
        if (fresh.runs.empty())
            return noteKnown(*group.runs.back(), *companion, lane.isAlone(*companion));

        const auto earlier = lane.earlierBuildFor(fresh, companion);
        // Beside new results, a file that says the same as last night's is tonight's all the same.
        for (const FoundRun* run : group.runs) {
            if (!earlier && !run->statesTime() && companion != nullptr && lane.originalOf(*run) != nullptr)
                fresh.runs.push_back(run);
        }
        const Timestamp time = earlier ? *earlier : lane.freeTimeFor(group);
        const Dating dating = earlier && *earlier != group.time() ? Dating::File : group.dated->dating;
        std::set<StoreEffect> effects;
        for (const FoundRun* run : fresh.runs) {
            const StoredBuild stored = storeRun(*run, name, time, dating, group.machine);
            effects.insert(stored.effect);
            lane.note({stored.id, time, run->source, run->digest, run->dateInName, run->commit, group.machine});
        }
        m_report.count(effects.contains(StoreEffect::Revised) ? StoreEffect::Revised : *effects.begin(),
                       name + " build");
        if (!m_report.resultLanes.contains(name))
            m_report.resultLanes << name;
        if (dating > Dating::File)
            remarkOnce(datingText(dating),
                       {group.dated->path, "it states no time, so its build is dated " + minuteText(time) + ", by " +
                                               datingText(dating) + "; --time gives another"});
    }

    void finish() {
        for (auto& [kind, counting] : m_remarks) {
            auto& [remark, count] = counting;
            if (count > 1)
                remark.reason += ". The same goes for " + counted(count - 1, "other build");
            m_report.warnings.push_back(remark);
        }
    }

private:
    StoredBuild storeRun(const FoundRun& run, const QString& lane, Timestamp time, Dating dating,
                         const Properties& machine) {
        Json report = reportIn(run);
        report["generated_at"] = isoText(time);
        if (dating > Dating::File)
            report["build"][datedByKey.toStdString()] = datingText(dating);
        ResultOptions lacking{.repository = m_options.repository, .properties = m_options.properties};
        lacking.properties.insert(machine);
        supplyWhatIsLacking(report, lacking);
        Build build = readNightlyReport(report).build;
        build.lane = lane;
        SourceDocument document = documentInProject(m_project, report.dump(), contentDigest(report), run.source);
        document.fileDigest = run.digest + ' ' + run.dateInName;
        StoredBuild stored = m_writer.addBuild(build, document);
        for (const QString& warning : warningsOf(stored, build))
            m_report.warnings.push_back({run.path, warning});
        return stored;
    }

    void noteKnown(const FoundRun& run, const LaneOfRuns::Stored& original, bool isAlone) {
        ++m_report.unchanged;
        const QString lane = laneInProject(m_project, run.lane);
        if (const QString later = isAlone ? QString() : m_writer.whatStandsInstead(original.id, lane, original.time);
            !later.isEmpty()) {
            m_report.warnings.push_back({run.path, later});
        } else if (!run.statesTime() && run.source != original.source) {
            remarkOnce("copy", {run.path, "it states no time and says the same as " + original.source +
                                              ", so it is taken for a copy; --time makes it a build of its own"});
        }
    }

    void remarkOnce(const QString& kind, const FileRemark& remark) {
        ++m_remarks.try_emplace(kind, remark, 0).first->second.second;
    }

    const QString& m_project;
    const ResultOptions& m_options;
    StoreWriter& m_writer;
    ImportReport& m_report;
    std::map<QString, LaneOfRuns> m_lanes;
    std::map<QString, std::pair<FileRemark, int>> m_remarks; ///< the first of each kind, and how many there were
};

} // namespace

void storeRuns(std::vector<FoundRun> runs, const QString& project, const ResultOptions& options, StoreWriter& writer,
               ImportReport& report, const std::function<void(const FoundRun&)>& onProgress) {
    RunStoring storing(project, options, writer, report);
    for (const RunGroup& group : groupRuns(runs)) {
        onProgress(*group.dated);
        storing.store(group);
    }
    storing.finish();
}

} // namespace nightjar
