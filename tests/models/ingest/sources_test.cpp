#include "models/ingest/importer.h"
#include "models/ingest/sources.h"
#include "models/store/history_loader.h"
#include "models/store/import_log.h"
#include "models/store/source_store.h"
#include "tests/support/loopback_server.h"
#include "tests/support/synthetic_sweep.h"

#include <QDateTime>
#include <QFile>
#include <QSettings>

namespace nightjar::test {

class Sources : public testing::Test {
protected:
    ImportReport sync(double timeoutSeconds = 30) const {
        return syncSources(scratch.database(), {.timeoutSeconds = timeoutSeconds}).report;
    }
    void add(const Source& source) const { addSource(scratch.database(), source); }
    HistoryPtr history() const { return loadHistory(scratch.database()); }

    static std::string feed(int first, int last) {
        Json nights = Json::array();
        for (int day = first; day <= last; ++day)
            nights.push_back(night(day, {row(smokeCell, "pass", 1)}));
        return nights.dump();
    }

    Scratch scratch;
    LoopbackServer server;
};

TEST_F(Sources, AFeedIsAskedByItsETagAndItsOldNightsAreKept) {
    int newest = 2;
    server.respond = [&](const QString& request) {
        const QString tag = QString("\"%1\"").arg(newest);
        return request.contains("If-None-Match: " + tag)
                   ? LoopbackServer::answer(304)
                   : LoopbackServer::answer(200, feed(newest - 2, newest), "ETag: " + tag + "\r\n");
    };
    add({server.url()});
    EXPECT_TRUE(server.requests.isEmpty());
    EXPECT_EQ(sync().added, 3);
    EXPECT_EQ(sync().text(), "Nothing added.");
    newest = 4;
    EXPECT_EQ(sync().text(), "Added 2 gate nights. 1 already stored.");
    EXPECT_EQ(history()->builds.size(), 5U);
    EXPECT_EQ(history()->builds.at(0).source, server.url());
    EXPECT_EQ(listImports(scratch.database()).size(), 2U);
}

TEST_F(Sources, ATokenGoesToItsOwnHostOnlyAndIsNeverStored) {
    const ScopedVariable token("FEED_TOKEN", "s3cr3t-value");
    LoopbackServer other;
    other.respond = [](const QString&) { return LoopbackServer::answer(200, feed(0, 0)); };
    server.respond = [&](const QString& request) {
        return LoopbackServer::answer(
            302, {},
            "Location: " + (request.contains("/moved") ? other.url("/x?signature=s3cr3t") : "/moved") + "\r\n");
    };
    add({server.url(), {}, "FEED_TOKEN"});
    EXPECT_EQ(sync().added, 1);
    EXPECT_THAT(server.requests, testing::ElementsAre(Says("Bearer s3cr3t-value"), Says("Bearer s3cr3t-value")));
    EXPECT_THAT(other.requests, testing::ElementsAre(testing::Not(Says("Bearer"))));
    other.respond = [](const QString&) { return LoopbackServer::answer(403); };
    EXPECT_THAT(sync().remarks(), testing::ElementsAre(testing::AllOf(Says("403"), testing::Not(Says("s3cr3t")))));
    EXPECT_FALSE(readFile(scratch.database()).contains("s3cr3t"));
}

TEST_F(Sources, WhatWouldExposeASecretIsRefusedBeforeAnyRequest) {
    EXPECT_THAT(errorOf([&] { add({server.url().replace("//", "//me:pw@")}); }), Says("password"));
    EXPECT_THAT(errorOf([&] { add({"http://feed.invalid/data.json", {}, "FEED_TOKEN"}); }), Says("only over https"));
    EXPECT_THAT(errorOf([&] { add({server.url(), {}, "ghp_abc"}); }),
                testing::AllOf(Says("not the token"), testing::Not(Says("ghp_abc"))));
    add({server.url()});
    QSettings().remove("sources"); // as if the database had come from a colleague
    EXPECT_THAT(sync().remarks(), testing::ElementsAre(Says("add it again")));
    EXPECT_TRUE(server.requests.isEmpty());
}

TEST_F(Sources, EachFaultOfAServerIsNamedAndStoresNothing) {
    add({server.url()});
    const std::vector<std::tuple<QByteArray, const char*, bool>> faults{
        {LoopbackServer::answer(200, "<!DOCTYPE html><title>Sign in</title>"), "page titled 'Sign in'", false},
        {LoopbackServer::answer(404, feed(0, 0)), "status 404", false},
        {LoopbackServer::answer(503), "try again later", true},
        {LoopbackServer::answer(200, feed(0, 3)).chopped(20), "before its answer was whole", true},
        {LoopbackServer::answer(302, {}, "Location: /data.json\r\n"), "more than 10 redirects", false},
        {LoopbackServer::answer(302, {}, "Location: file://" + scratch.write("own.json", feed(0, 0)) + "\r\n"),
         "not followed", false},
        {"HTTP/1.1 200 OK\r\nContent-Length: 2000000000\r\n\r\n[", "1 GiB", false},
        {{}, "timed out", true}};
    for (const auto& [answer, cause, mayPass] : faults) {
        server.respond = [bytes = answer](const QString&) { return bytes; };
        const ImportReport report = sync(answer.isEmpty() ? 0.2 : 30);
        EXPECT_THAT(report.remarks(), testing::ElementsAre(Says(cause)));
        EXPECT_EQ(report.wasUnreachable, mayPass) << cause;
        EXPECT_THAT(loadSources(scratch.database()).at(0).problem, Says(cause));
    }
    const QString closed = LoopbackServer().url();
    EXPECT_THAT(importPaths(scratch.database(), {closed}).remarks(),
                testing::ElementsAre(Says("refused the connection")));
    EXPECT_TRUE(history()->isEmpty());
}

TEST_F(Sources, AFolderIsReadWhereItChangedAndAHalfWrittenFileWaits) {
    scratch.write("in/a.json", feed(0, 0));
    add({scratch.path("in")});
    EXPECT_EQ(sync().added, 1);
    QFile half(scratch.write("in/new/b.json", night(1, {}).dump().substr(0, 60)));
    EXPECT_EQ(sync().text(), "Nothing added. 1 still being written.");
    ASSERT_TRUE(half.open(QIODevice::ReadWrite) &&
                half.setFileTime(QDateTime::currentDateTime().addSecs(-600), QFile::FileModificationTime));
    EXPECT_EQ(sync().text(), "Nothing added. 1 rejected.");
    scratch.write("in/new/b.json", night(1, {}).dump());
    EXPECT_EQ(sync().text(), "Added 1 gate night.");
}

TEST_F(Sources, ASweepThatIsStillRunningRaisesNoAlarm) {
    SyntheticSweep begun;
    begun.files["tree-simple"].clear();
    add({begun.write(scratch, "in")});
    EXPECT_EQ(sync().text(), "Nothing added. 1 still being written.");
    SyntheticSweep().write(scratch, "in");
    EXPECT_EQ(sync().added, 1);
    scratch.write("in/report.json", SyntheticSweep().report().dump());
    EXPECT_EQ(sync().revised, 1);
    EXPECT_EQ(history()->artifacts.size(), 1U);
}

} // namespace nightjar::test
