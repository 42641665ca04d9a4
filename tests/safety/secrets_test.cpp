#include "models/store/history_loader.h"
#include "tests/safety/safety_fixture.h"
#include "tests/support/loopback_server.h"
#include "tests/support/synthetic_sweep.h"

#include <QDir>
#include <QMessageAuthenticationCode>

// Every secret here holds the word "sesame".
namespace nightjar::test {

class KeptSecrets : public testing::Test {
protected:
    KeptSecrets() {
        server.respond = [](const QString& request) {
            return request.contains("?ref=main&token=sesame")
                       ? LoopbackServer::answer(200, night(40, {row(smokeCell, "pass", 1)}, {.lane = "web"}).dump())
                       : LoopbackServer::answer(403);
        };
    }

    /// The server answers meanwhile.
    CommandResult run(const QStringList& arguments) const {
        RunningProgram program(database, arguments);
        EXPECT_TRUE(eventually([&] { return program.hasEnded(); }));
        CommandResult result = program.result();
        EXPECT_THAT(result.output + result.errors, testing::Not(Says("sesame"))) << arguments.join(' ').toStdString();
        return result;
    }

    void expectNoneStoredOrShown() const {
        for (const QString command :
             {"builds --sources", "findings", "source", "imports", "artifacts", "export", "backup"})
            EXPECT_EQ(run(command.split(' ') << "--json").exitCode, 0) << command.toStdString();
        for (const char* format : {"md", "html", "csv", "json", "junit"}) {
            for (const char* lane : {"gate", "local"}) {
                const QString summary = run({"summary", "--lane", lane, "--format", format}).output;
                EXPECT_THAT(summary, testing::AllOf(Says(lane), testing::Not(Says("/home/kim")))) << format;
            }
        }
        const QFileInfoList files = QFileInfo(database).dir().entryInfoList(QDir::Files);
        EXPECT_GE(files.size(), 2);
        for (const QFileInfo& file : files)
            EXPECT_FALSE(readFile(file.filePath()).contains("sesame")) << file.fileName().toStdString();
    }

    Scratch scratch;
    const ScopedVariable settings{"XDG_CONFIG_HOME", scratch.path("config")};
    const QString database = scratch.path("store/history.sqlite");
    LoopbackServer server;
    const QString url = server.url("/data.json?ref=main&token=sesame");
};

TEST_F(KeptSecrets, NoneThatARunOrAnImportBringsIsStoredOrShown) {
    Json report = night(0, {row(smokeCell, "fail", 1)});
    report["entries"][0]["error"] = "/home/kim/run.py: the hub refused first-sesame";
    report["build"]["env"] = {{"HF_TOKEN", "first-sesame"}, {"TOKENIZERS_PARALLELISM", "maybe"}};
    report["build"]["repository"] = "https://ci:second-sesame@example.org/team/code.git";
    Json sweep = SyntheticSweep().report();
    sweep["environment"]["WANDB_API_KEY"] = "third-sesame";
    ASSERT_EQ(run({"import", scratch.write("a.json", report.dump()), scratch.write("b.json", sweep.dump())}).exitCode,
              0);
    EXPECT_EQ(loadHistory(database)->builds.at(0).commit.repository, "https://example.org/team/code");
    ASSERT_EQ(run({"reproduce", smokeCell, "--backend", "cpu", "--scale", "small", "--env", "HF_TOKEN=fourth sesame",
                   "--env", "MAX_TOKENS=4096"})
                  .exitCode,
              0);
    const QString id = run({"findings", "--json"}).json().at(0).at("id").get<QString>();
    EXPECT_THAT(run({"triage", id, "acknowledged", "--note", "try API_KEY=sesame", "--issue",
                     "https://example.org/7?token=sesame"})
                    .output,
                Says("https://example.org/7"));
    expectNoneStoredOrShown();

    const QString exported = run({"export"}).output;
    EXPECT_THAT(exported, testing::AllOf(Says("maybe"), Says("HF_TOKEN=[hidden], MAX_TOKENS=4096")));
    EXPECT_THAT(run({"import", scratch.write("c.json", exported.toStdString()), scratch.path("a.json")}).output,
                Says("Nothing added. 3 already stored."));
}

TEST_F(KeptSecrets, AMistypedCommandDoesNotRepeatOne) {
    for (const QString command :
         {"reproduce race HF_TOKEN=sesame", "reproduce race --token sesame", "reproduce race --env sesame",
          "import --json ftp://me:sesame@localhost/a", "source add htp://localhost/a?token=sesame",
          "source add http://me:sesame@localhost/a"})
        EXPECT_EQ(run(command.split(' ')).exitCode, 2) << command.toStdString();
}

TEST_F(KeptSecrets, ASourceSyncsWithATokenThatOnlyItsOwnerCanRead) {
    const QString shown = run({"source", "add", url, "--json"}).json().at(0).at("location").get<QString>();
    EXPECT_THAT(shown, Says("?ref=main&token=[hidden-"));
    EXPECT_THAT(run({"sync"}).output, Says("Added 1"));
    EXPECT_FALSE(readFile(database).contains("sesame"));
    const QString kept = scratch.path("config/nightjar/secrets.conf");
    EXPECT_THAT(readFile(kept), Says("sesame"));
    EXPECT_FALSE(QFile::permissions(kept).testAnyFlags(QFile::ReadGroup | QFile::ReadOther));

    EXPECT_EQ(run({"source", "add", url, "--json"}).json().size(), 1U);
    EXPECT_EQ(run({"source", "add", server.url("/data.json?t=unnamed-sesame"), "--json"}).json().size(), 2U);
    EXPECT_EQ(run({"source", "remove", shown, "--json"}).json().size(), 1U);
    EXPECT_EQ(run({"source", "remove", server.url("/data.json?t=unnamed-sesame"), "--json"}).json().size(), 0U);
}

TEST_F(KeptSecrets, ThoseOfSchema4AreHiddenAndItsSourceStillSyncs) {
    scratch.write("config/nightjar/nightjar.conf", "[sources]\nconsentKey=key\n");
    const QByteArray consent =
        QMessageAuthenticationCode::hash((url + "\n\n").toUtf8(), "key", QCryptographicHash::Sha256).toHex();
    executeSql(thaw(4, database), "UPDATE sources SET location = '" + url.toUtf8() + "', consent = '" + consent + R"(';
        UPDATE documents SET body = json_set(body, '$.local.environment', 'HF_TOKEN=a, sesame, libraries /home/kim/lib')
            WHERE id IN (SELECT id FROM builds WHERE lane = 'local');
        UPDATE documents SET body = json_set(body, '$.entries[0].error', 'PASSWORD=sesame2')
            WHERE id IN (SELECT id FROM builds WHERE lane = 'canary');
        UPDATE results SET error = 'PASSWORD=sesame2' WHERE build_id IN (SELECT id FROM builds WHERE lane = 'canary');
        UPDATE reproductions SET log = 'using a, sesame and sesame3', differences = '["Environment: HF_TOKEN=a, sesame."]',
            command = '["sshpass", "-p", "sesame3", "ssh"]';
        UPDATE edits SET issue_url = issue_url || '?token=sesame4' WHERE issue_url IS NOT NULL)");
    EXPECT_THAT(run({"sync"}).output, Says("Added 1"));
    expectNoneStoredOrShown();
    EXPECT_EQ(loadHistory(database)->reproductions.at(0).log, "using [hidden] and [hidden]");
    EXPECT_THAT(querySql(database + ".schema4.backup", "PRAGMA user_version"), testing::ElementsAre("4"));
    EXPECT_EQ(querySql(database + ".schema4.backup", "SELECT count(*) FROM documents").at(0).toInt() + 1,
              querySql(database, "SELECT count(*) FROM documents").at(0).toInt());
}

} // namespace nightjar::test
