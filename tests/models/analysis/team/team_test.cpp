#include "models/analysis/findings/identity.h"
#include "models/analysis/findings/reopening.h"
#include "models/ingest/importer.h"
#include "models/ingest/sources.h"
#include "models/ingest/team/triage_exchange.h"
#include "models/report/details.h"
#include "models/report/renderers.h"
#include "models/store/annotation_store.h"
#include "models/store/backup.h"
#include "models/store/history_loader.h"
#include "models/store/import_log.h"
#include "tests/support/findings_fixture.h"
#include "tests/support/sweeps_fixture.h"

#include <QDirIterator>

#include <random>

namespace nightjar::test {

using enum TriageState;
using testing::AllOf;
using testing::Not;

/// Someone with a database of their own, and their own name for the project.
struct Person {
    QString name;
    QString project;
    Scratch scratch{};

    QString database() const { return scratch.database(); }
    AnalysisPtr look() const { return loadAnalysis(database()); }
    Triage first() const { return look()->findings.at(0).triage; }

    void receive(const std::vector<Json>& nights) const {
        importPaths(database(), {scratch.write("nights.json", Json(nights).dump())}, {.project = project});
    }
    ImportReport read(const QByteArray& file) const {
        return importPaths(database(), {scratch.write("in.json", file.toStdString())});
    }
    QByteArray file() const { return exportTriage(database()); }
    void hear(const Person& other) const { EXPECT_THAT(read(other.file()).remarks(), testing::IsEmpty()); }

    void edit(const Edit& change, const std::optional<FindingAnchor>& anchor = {}) const {
        const ScopedVariable user("NIGHTJAR_USER", name);
        storeEdit(database(), change, anchor);
    }
    void change(const std::function<void(Triage&)>& work, std::size_t place = 0) const {
        const AnalysisPtr analysis = look();
        const Finding& finding = analysis->findings.at(place % analysis->findings.size());
        Triage triage = finding.triage;
        work(triage);
        edit(TriageEdit{finding.id, triage, scopeOf(*analysis, finding)}, finding.anchor());
    }
    void triage(const Triage& wanted) const {
        change([&](Triage& own) { own = wanted; });
    }
    void split(const QString& cell) const {
        const AnalysisPtr analysis = look();
        for (const Finding& finding : analysis->findings) {
            if (finding.cells().size() > 1 && finding.cells().contains(cell)) {
                const FindingAnchor part = partAnchor(finding, {cell}, analysis->history->annotations);
                return edit(SplitEdit{part.id, finding.triage, scopeOf(*analysis, finding)}, part);
            }
        }
    }
    void exclude(int day, const QString& reason, bool isExcluded = true) const {
        const Build build = buildOf(night(day, {}));
        edit(ExclusionEdit{{laneInProject(project, gateLane), build.generatedAt, {}, {}, reason}, isExcluded});
    }

    /// All that was decided, without this person's names.
    QStringList view() const {
        const AnalysisPtr analysis = look();
        QStringList lines;
        for (const Finding& finding : analysis->findings) {
            const Triage& own = finding.triage;
            lines << QStringList{nameOf(finding.kind),
                                 dateText(finding.since()),
                                 finding.cells().join(' '),
                                 nameOf(own.state),
                                 own.note,
                                 own.issueUrl,
                                 own.owner}
                         .join(" / ");
        }
        for (const Exclusion& exclusion : analysis->history->annotations.exclusions)
            lines << dateText(exclusion.buildTime) + " is excluded: " + exclusion.reason;
        for (const auto& [metric, direction] : analysis->history->annotations.directions.asKeyValueRange())
            lines << metric + ' ' + nameOf(direction);
        lines.sort();
        return lines;
    }
};

/// The cells that fail on each day, of "a::x", "a::y" and "a::z".
std::vector<Json> nightsFailing(const QStringList& failing, double level = 5) {
    std::vector<Json> nights;
    for (int day = 0; day < failing.size(); ++day) {
        std::vector<Json> rows;
        for (const QChar cell : QString("xyz"))
            rows.push_back(
                row(QString("a::") + cell, failing[day].contains(cell) ? "fail" : "pass", around(level, day)));
        nights.push_back(night(day, rows));
    }
    return nights;
}

class Team : public testing::Test {
protected:
    void allReceive(const std::vector<Json>& nights) const {
        ada.receive(nights);
        bo.receive(nights);
    }
    void exchange() const {
        ada.hear(bo);
        bo.hear(ada);
        EXPECT_EQ(ada.view(), bo.view());
    }

    const std::vector<Json> failure = nightsFailing({"", "", "xy", "xy"});
    const Triage known{Acknowledged, "driver bug", "https://example.org/1", "ada"};
    Person ada{"ada", ""};
    Person bo{"bo", "lab"};
};

TEST_F(Team, TriageReachesAnotherProjectNameAndTheFindingKeepsItsId) {
    allReceive(failure);
    const QString id = bo.look()->findings.at(0).id;
    ASSERT_NE(id, ada.look()->findings.at(0).id);
    ada.triage(known);
    EXPECT_EQ(bo.read(ada.file()).added, 1);
    EXPECT_EQ(bo.first(), known);
    EXPECT_EQ(bo.look()->findings.at(0).id, id);

    const qint64 generation = storeGeneration(bo.database());
    EXPECT_FALSE(bo.read(ada.file()).changedAnything());
    EXPECT_FALSE(ada.read(bo.file()).changedAnything());
    bo.look();
    EXPECT_EQ(storeGeneration(bo.database()), generation);
}

TEST_F(Team, AnotherMachinesFailureOnTheSameNightIsNotTriaged) {
    ada.receive(failure);
    bo.receive(nightsFailing({"", "", "xy", "xy"}, 7));
    ada.triage(known);
    ada.exclude(3, "bad node");
    const QStringList before = bo.view();
    bo.hear(ada);
    EXPECT_EQ(bo.view(), before);
    EXPECT_THAT(waitingRecordsText(bo.database()), Says("2 triage records"));
}

TEST_F(Team, AConflictLosesNoNoteLinkOwnerOrReasonAndALaterEditSettlesIt) {
    allReceive(failure);
    ada.triage(known);
    bo.triage({Expected, "new kernel", "https://example.org/2", "bo"});
    ada.exclude(0, "warm cache");
    bo.exclude(0, "bad node");
    exchange();
    EXPECT_EQ(ada.first(), (Triage{Expected, "ada: driver bug | bo: new kernel | See also https://example.org/1",
                                   "https://example.org/2", "ada, bo"}));
    EXPECT_THAT(ada.view(), testing::Contains(Says("ada: warm cache | bo: bad node")));

    ada.change([](Triage& own) { own.note = "it is both"; });
    exchange();
    EXPECT_EQ(bo.first().note, "it is both");
}

TEST_F(Team, EditsOfDifferentFieldsAllHold) {
    allReceive(failure);
    ada.change([](Triage& own) { own.state = Expected; });
    bo.change([](Triage& own) { own.owner = "bo"; });
    exchange();
    EXPECT_EQ(ada.first(), (Triage{.state = Expected, .owner = "bo"}));
}

TEST_F(Team, AnEditReplacesWhatItsAuthorHadSeenWhateverTheClocksSay) {
    allReceive(failure);
    ada.triage(known);
    Json fromTheFuture = Json::parse(ada.file().toStdString());
    fromTheFuture["records"][0]["made_at"] = "2400-01-01T00:00:00Z";
    bo.read(QByteArray::fromStdString(fromTheFuture.dump()));
    bo.triage({Open, "no, it is not"});
    EXPECT_EQ(bo.first(), (Triage{Open, "no, it is not"}));
}

TEST_F(Team, AnUndoReachesColleaguesAndTakesBackOnlyOnesOwnEdit) {
    allReceive(failure);
    ada.triage({Acknowledged, "driver bug"});
    const QByteArray beforeUndo = ada.file();
    bo.hear(ada);
    EXPECT_FALSE(undoLastEdit(bo.database()));
    bo.change([](Triage& own) { own.owner = "bo"; });
    ada.hear(bo);
    ASSERT_TRUE(undoLastEdit(ada.database()));
    exchange();
    bo.read(beforeUndo);
    EXPECT_EQ(bo.first(), Triage{.owner = "bo"});
}

TEST_F(Team, TriageWaitsForItsBuildsAndFollowsThemToAnotherProject) {
    ada.receive(failure);
    ada.triage(known);
    ada.exclude(0, "warm cache");
    bo.hear(ada);
    bo.receive(failure);
    EXPECT_EQ(loadHistory(bo.database())->annotations.exclusions.size(), 1U);
    EXPECT_EQ(bo.view(), ada.view());
    EXPECT_EQ(waitingRecordsText(bo.database()), "");

    removeImport(bo.database(), listImports(bo.database()).at(0).id);
    bo.project = "moved";
    bo.receive(failure);
    EXPECT_EQ(bo.view(), ada.view());
}

TEST_F(Team, StaleTriageHidesNothingThatHasSpread) {
    ada.receive(nightsFailing({"", "", "x"}));
    ada.triage(known);
    bo.receive(nightsFailing({"", "", "x", "xy"}));
    bo.hear(ada);
    const auto failsCheckIn = [](const Person& person, const QString& cell) {
        const AnalysisPtr analysis = person.look();
        return std::ranges::any_of(analysis->findings,
                                   [&](const Finding& one) { return one.failsCheck() && one.cells().contains(cell); });
    };
    EXPECT_FALSE(failsCheckIn(bo, "a::x"));
    EXPECT_TRUE(failsCheckIn(bo, "a::y"));

    // A rerun of that night shows a second cell.
    const Person cy{"cy", "rerun"};
    cy.receive(nightsFailing({"", "", "x"}));
    cy.receive(nightsFailing({"", "", "xy"}));
    cy.hear(ada);
    EXPECT_THAT(cy.look()->findings.at(0).whyReopened, Says("spread to a::y"));
}

TEST_F(Team, StaleTriageHidesNothingThatHasGrownAndYieldsToWhoeverSawMore) {
    const std::vector<Json> nights = nightsWith(40, [](int day) {
        return Json{{"errors_count", day < 20 ? 0 : day < 30 ? 2 : 50}};
    });
    ada.receive({nights.begin(), nights.begin() + 25});
    bo.receive(nights);
    for (const Person* person : {&ada, &bo})
        person->edit(DirectionEdit{"errors_count", Direction::Zero});
    ada.triage(known);
    bo.hear(ada);
    EXPECT_TRUE(bo.look()->findings.at(0).failsCheck());
    EXPECT_THAT(bo.look()->findings.at(0).whyReopened, Says("from 2 to 50"));

    bo.change([](Triage& own) { own.note = "it is worse now"; });
    ada.change([](Triage& own) { own.state = Expected; });
    bo.hear(ada);
    EXPECT_EQ(bo.first().state, Open);
    EXPECT_EQ(bo.look()->findings.at(0).whyReopened, "");
}

TEST_F(Team, SplitsJoinsAndDirectionsAreShared) {
    allReceive(failure);
    ada.split("a::y");
    bo.split("a::y");
    ada.change([](Triage& own) { own.note = "first"; }, 0);
    ada.change([](Triage& own) { own.note = "second"; }, 1);
    ada.edit(DirectionEdit{"loss", Direction::Higher});
    ada.edit(JoinEdit{"", {{"a::z", "a::w", "a"}}});
    exchange();
    EXPECT_THAT(bo.view(), testing::IsSupersetOf({Says("first"), Says("second"), Says("loss higher")}));
    EXPECT_NE(bo.look()->history->builds.at(0).find("a::w"), nullptr);
}

TEST_F(Team, ASweepIsKnownByItsContentAndItsFixIsJudgedByOurOwnDates) {
    const auto add = [](const Person& person, int commitDay, int fileDay) {
        const QString folder = SyntheticSweep(4, commitDay)
                                   .set("tree", moePoint, digestOf('f'))
                                   .write(person.scratch, QString::number(commitDay));
        for (QDirIterator files(folder, QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
            QFile file(files.next());
            ASSERT_TRUE(file.open(QIODevice::ReadWrite) &&
                        file.setFileTime(QDate(2020, 1, fileDay).startOfDay(), QFile::FileModificationTime));
        }
        importPaths(person.database(), {folder}, {.project = person.project});
    };
    add(ada, 1, 20);
    add(bo, 1, 1);
    ada.triage({Fixed, "reverted"});
    bo.hear(ada);
    EXPECT_EQ(bo.first(), (Triage{Fixed, "reverted"}));
    add(bo, 2, 2);
    EXPECT_EQ(bo.first(), (Triage{Open, "reverted"}));
}

TEST_F(Team, AReproductionArrivesWithItsDeviceAndWithoutItsCommand) {
    allReceive(failure);
    Json local = night(9, {row("a::x", "fail", 5.5)}, {.lane = localLane});
    local["local"] = {{"backend", "cuda"}, {"device", "Test GPU"}};
    ada.receive({local});
    Reproduction run;
    run.localBuildId = loadHistory(ada.database())->inLane(localLane).at(0)->id;
    run.cell = "a::x";
    run.targetLane = gateLane;
    run.targetTime = buildOf(failure[2]).generatedAt;
    run.outcome = Outcome::Reproduced;
    run.explanation = "It fails in the same way.";
    run.command = {"/opt/own-runner"};
    run.log = "a line of the log";
    const ScopedVariable user("NIGHTJAR_USER", "ada");
    StoreWriter::transact(ada.database(), [&](StoreWriter& writer) { writer.addReproduction(run); });
    EXPECT_THAT(ada.file(), AllOf(Not(Says("own-runner")), Not(Says("of the log"))));
    bo.hear(ada);
    const AnalysisPtr analysis = bo.look();
    EXPECT_THAT(toMarkdown(findingDetails(*analysis, analysis->findings.at(0))),
                AllOf(Says("Reproduced"), Says("Run by ada"), Says("Test GPU"), Says("in the same way")));
}

TEST_F(Team, TheFileHoldsNoSecretAndNoHomeFolder) {
    const QString cell = "a::/home/ada/bench";
    allReceive({night(0, {row(cell, "pass", 5.5)}), night(1, {row(cell, "fail", 5.6)})});
    ada.triage({Expected, "see /home/ada/log, with HF_TOKEN=open-sesame-42"});
    EXPECT_THAT(ada.file(), AllOf(Not(Says("/home/ada")), Not(Says("sesame"))));
    bo.hear(ada);
    EXPECT_EQ(bo.first(), (Triage{Expected, "see ~/log, with HF_TOKEN=[hidden]"}));
}

TEST_F(Team, ADamagedFileIsNamedAndNothingOfItIsMerged) {
    allReceive(failure);
    ada.triage(known);
    ada.exclude(0, "warm cache");
    const auto faultOf = [&](QByteArray file, const char* from, const char* to) {
        return bo.read(file.replace(from, to)).remarks().join('\n');
    };
    const QByteArray file = ada.file();
    EXPECT_THAT(bo.read(file.chopped(40)).remarks().join('\n'), AllOf(Says("in.json"), Says("line 3")));
    EXPECT_THAT(faultOf(file, "\"exclude\"", "\"run\""), Says("records[1].action"));
    EXPECT_THAT(faultOf(file, "acknowledged", "done"), Says("records[0].state"));
    EXPECT_THAT(faultOf(file, "https://example.org/1", "file:///etc/passwd"), Says("records[0].issue"));
    EXPECT_THAT(faultOf(file, "triage\": 1", "triage\": 2"), Says("upgrade"));
    EXPECT_FALSE(bo.file().contains("made_at"));

    bo.read("\xEF\xBB\xBF" + QByteArray(file).replace("\n", "\r\n"));
    EXPECT_EQ(bo.file(), file);
    const Json reordered{{"records", Json::parse(file.toStdString())["records"]}, {"nightjar_triage", 1}};
    EXPECT_EQ(bo.read(QByteArray::fromStdString(reordered.dump(2))).unchanged, 1);
}

TEST_F(Team, AnyWrongValueIsRefusedOrLeavesTheDatabaseUsable) {
    allReceive(failure);
    ada.split("a::y");
    ada.triage(known);
    ada.exclude(0, "warm cache");
    ada.edit(JoinEdit{"", {{"a::z", "a::w", "a"}}});
    const Json file = Json::parse(ada.file().toStdString());
    const Json places = file.flatten();
    const std::vector<Json> values{nullptr, "", "x", -1, 1.5, true, Json::array({"x"}), Json::object(), "0001-01-01"};
    std::mt19937 random(5);
    int refused = 0;
    constexpr int rounds = 60;
    for (int round = 0; round < rounds; ++round) {
        Json damaged = file;
        for (Json& record : damaged["records"])
            record["id"] = QString::number(random()).rightJustified(20, 'a');
        const std::string place =
            std::next(places.begin(), static_cast<std::ptrdiff_t>(random() % places.size())).key();
        damaged[Json::json_pointer(place)] = values[random() % values.size()];
        refused += bo.read(QByteArray::fromStdString(damaged.dump())).rejected.empty() ? 0 : 1;
    }
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, rounds);
    EXPECT_NO_THROW(bo.view());
    ada.hear(bo);
}

TEST_F(Team, ASharedFolderIsWrittenOnlyWhenAskedAndKeepsEveryoneInStep) {
    allReceive(failure);
    const Scratch shared;
    const QDir folder(shared.path(""));
    ada.triage(known);
    addSource(ada.database(), {folder.path()});
    syncSources(ada.database());
    EXPECT_TRUE(folder.isEmpty());

    const QString adasFile = addSharedFolder(ada.database(), {folder.path()});
    addSharedFolder(bo.database(), {folder.path(), "lab"});
    syncSources(bo.database());
    EXPECT_EQ(bo.first(), known);
    EXPECT_EQ(folder.entryList(QDir::Files | QDir::Hidden).size(), 2);

    // A copy of the database writes nothing, and a restored one gets its later edits back.
    const QString copy = ada.scratch.path("copy.sqlite");
    backUp(ada.database(), copy, true);
    EXPECT_FALSE(sharesTriage(copy));
    ada.change([](Triage& own) { own.note = "after the backup"; });
    EXPECT_THAT(publishTriage(ada.database()), testing::IsEmpty());
    ASSERT_TRUE(QFile::remove(ada.database()) && QFile::copy(copy, ada.database()));
    publishTriage(ada.database());
    EXPECT_EQ(ada.first().note, "after the backup");

    const QString other = ada.scratch.write("other", "mine");
    ASSERT_TRUE(QFile::remove(adasFile) && QFile::link(other, adasFile));
    EXPECT_THAT(syncSources(ada.database()).report.remarks(), testing::Contains(Says("cannot share your triage")));
    EXPECT_EQ(readFile(other), "mine");

    addSource(ada.database(), {folder.path()});
    EXPECT_FALSE(sharesTriage(ada.database()));
}

class Convergence : public testing::TestWithParam<int> {};

TEST_P(Convergence, AnyEditsAndAnyOrderOfFilesGiveEveryoneTheSame) {
    // --gtest_random_seed gives other cases.
    std::mt19937 random(GetParam() + 100 * GTEST_FLAG_GET(random_seed));
    const std::vector<Json> nights = nightsFailing({"", "", "", "xyz", "xyz", "xyz", "xyz", "xyz"});
    const std::array<Person, 3> people{Person{"ada", ""}, Person{"bo", "lab"}, Person{"cy", "nightly"}};
    std::vector<QByteArray> files;
    for (const Person& person : people)
        person.receive({nights.begin(), nights.end() - static_cast<std::ptrdiff_t>(random() % 3)});
    for (int step = 0; step < 30; ++step) {
        const Person& person = people.at(random() % people.size());
        const QString text = QString("<%1>").arg(step);
        const std::size_t place = random();
        const auto state = static_cast<TriageState>(random() % 4);
        switch (random() % 11) {
        case 0:
        case 1: person.change([&](Triage& own) { own.note = text; }, place); break;
        case 2: person.change([&](Triage& own) { own.state = state; }, place); break;
        case 3:
            person.change(
                [&](Triage& own) { own = {state, text, "https://example.org/" + QString::number(step), person.name}; },
                place);
            break;
        case 4: person.exclude(static_cast<int>(place % 2), text, state != Open); break;
        case 5: person.split(QString("a::") + "xyz"[place % 3]); break;
        case 6: undoLastEdit(person.database()); break;
        case 7: person.edit(DirectionEdit{"loss", place % 2 == 0 ? Direction::Lower : Direction::Higher}); break;
        default: person.read(files.emplace_back(people.at(place % people.size()).file()));
        }
    }
    // Notes that nobody else has seen, and so nobody can have replaced.
    for (const Person& person : people) {
        person.change([&](Triage& own) { own.note = "last of " + person.name; }, random());
        files.push_back(person.file());
    }
    const Person late{"di", "late"};
    for (const Person* person : {&people.at(0), &people.at(1), &people.at(2), &late}) {
        std::ranges::shuffle(files, random);
        for (const QByteArray& file : files)
            person->read(file);
        person->receive(nights);
    }
    for (const Person& person : people) {
        EXPECT_EQ(person.view(), late.view()) << person.name.toStdString();
        EXPECT_EQ(person.file(), late.file());
        EXPECT_THAT(late.view().join('\n'), Says("last of " + person.name));
    }
}

INSTANTIATE_TEST_SUITE_P(Seed, Convergence, testing::Range(0, 4));

} // namespace nightjar::test
