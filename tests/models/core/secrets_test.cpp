#include "models/core/secrets.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_secrets.h"
#include "tests/support/testing.h"

#include <random>

namespace nightjar::test {

TEST(Secrets, AreToldByTheWordsOfTheirNames) {
    for (const char* name : {"HF_TOKEN", "hf-token", "HF_TOKEN_2", "GITHUB_TOKEN_RO", "apiKey", "WANDB_API_KEY",
                             "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "DB_PASS", "MYSQL_PWD", "--auth", "credentials"})
        EXPECT_TRUE(isSecretName(name)) << name;
    for (const char* name :
         {"TOKENIZERS_PARALLELISM", "MAX_TOKENS", "tokens_per_sec", "time_to_first_token", "pad_token_id", "token_env",
          "HF_TOKEN_PATH", "SSH_AUTH_SOCK", "NCCL_IB_PKEY", "pass", "PWD", "PATH", "cache_key", "author",
          "--password-stdin", "token_latency_p99", "TOKEN_DISPATCHER", "unknown_key", "all_pass"})
        EXPECT_FALSE(isSecretName(name)) << name;
}

TEST(Secrets, AreHiddenWhereverSomethingAnnouncesThem) {
    for (const QString text : {"HF_TOKEN=sesame42",
                               "A=1 db_password='open sesame42' B=2",
                               R"({"api_key": "sesame42"})",
                               "token: sesame42",
                               "tool --access-token sesame42 run",
                               "tool --token=sesame42",
                               "sshpass -p sesame42 ssh",
                               "PROXY=http://me:sesame42@host:3128",
                               "URL=https://host/a?x=1&token=sesame42",
                               "https://host/a?sig=sesame42",
                               "Authorization: Bearer sesame42",
                               "X=hf_sesame42aaaaaaaaaaaa",
                               "got ghp_sesame42aaaaaaaaaaaa back",
                               "https://sesame42aaaaaaaaaaaa:x-oauth-basic@host/a",
                               "curl -s -u me:sesame42 host",
                               R"(got {\"token\": \"sesame42\"})",
                               "sk-proj-sesame42aaaaaaaaaaaa",
                               "['serve', '--api-key', 'sesame42']",
                               "[('X-API-Key', 'sesame42')]",
                               "{'api_key': ['sesame42']}",
                               "https://hooks.slack.com/services/T0/B0/sesame42",
                               "Server=db;Uid=me;Pwd=sesame42;",
                               "machine host login me password sesame42",
                               "wandb login --relogin sesame42",
                               "https://sesame42@errors.example.org/7",
                               "-----BEGIN RSA PRIVATE KEY-----\nsesame42aaaaaaaa\n-----END"}) {
        const QString hidden = withoutSecrets(text);
        EXPECT_THAT(hidden, testing::AllOf(Says("[hidden]"), testing::Not(Says("sesame"))));
        EXPECT_EQ(withoutSecrets(hidden), hidden);
    }
}

TEST(Secrets, OrdinaryTextIsLeftAlone) {
    for (const QString text :
         {"NCCL_ALGO=Ring, USE_AUTH=1, HF_TOKEN=", "auth::login", "unexpected token: comma", "tokens_per_sec=3900.5",
          "git checkout 0123456789abcdef0123456789abcdef01234567", "https://host:8080/a@b", "ssh://git@host/repo",
          "rocm/pytorch@sha256:0123456789abcdef0123", "task-with-a-long-name-of-many-words", "hf_hub_download",
          "['token', 'position']", "['--auth', '--verbose']", "the password is wrong", "PWD=/srv/bench",
          "ms/token=12.53", "max_tokens=4096", "https://a-host-with-a-very-long-name.org:8080/a"})
        EXPECT_EQ(withoutSecrets(text), text);
}

TEST(Secrets, SharedTextNamesNobodysHomeFolder) {
    const ScopedVariable home("HOME", "/data/people/kim");
    EXPECT_EQ(withoutHomeFolders("/data/people/kim/a, /home/lee/b:/root/c -L/Users/max/d file:///home/lee."),
              "~/a, ~/b:~/c -L~/d file://~.");
    for (const QString text : {"/data/people/kimberly/a", "https://host/home/page", "/srv/root/a", "/rootfs/a"})
        EXPECT_EQ(withoutHomeFolders(text), text);
}

TEST(Secrets, ACellThatIsNamedAfterACommandKeepsItsParameters) {
    EXPECT_EQ(hideSecretsInJson(R"({"entry": "HF_TOKEN=sesame42 bench --token 512"})"),
              R"({"entry": "HF_TOKEN=[hidden] bench --token 512"})");
    EXPECT_EQ(nameWithoutSecrets("DB_PASS=short bench --password 1234"), "DB_PASS=[hidden] bench --password [hidden]");
    for (const QString name :
         {"decode[token=4096]", "token=4096,batch=16", "login/auth=kerberos", "token=128/dtype=bf16"})
        EXPECT_EQ(nameWithoutSecrets(name), name);
}

TEST(Secrets, ALinkLosesOnlyItsCredentials) {
    EXPECT_EQ(linkWithoutSecrets("https://me:sesame@host/i?id=7&private_token=sesame#note_5"),
              "https://host/i?id=7#note_5");
    EXPECT_EQ(linkWithoutSecrets("https://host/i?token=sesame#access_token=sesame"), "https://host/i");
    EXPECT_EQ(linkWithoutSecrets("https://host/i?q=a%20b%26c"), "https://host/i?q=a%20b%26c");
}

TEST(Secrets, InJsonOnlyTheSecretsChange) {
    const std::string harmless =
        R"({ "cell": "token=4096", "loss": NaN, "token": 5, "list": ["a", {"name": "token"}, {"value": "word"}], "note": "\u00e9 \"q\" \\" })";
    EXPECT_EQ(hideSecretsInJson(harmless), std::nullopt);
    const std::string text = R"({"first": "refused s-e-s-a-m-e", "env": [{"name": "A_TOKEN", "value": "s-e-s-a-m-e"}],
        "hf_token": "a\"sesame", "argv": ["--password", "sesame", "kept"],
        "environment": "A_KEY=open, sesame now, B=kept", "error": "denied: open, sesame now"})";
    const std::string hidden = hideSecretsInJson(text).value_or(text);
    EXPECT_EQ(Json::parse(hidden)["first"], "refused [hidden]");
    EXPECT_EQ(hidden.find("sesame"), std::string::npos) << hidden;
    EXPECT_EQ(Json::parse(hidden)["argv"][2], "kept");

    std::mt19937 random(5);
    for (int round = 0; round < 500; ++round) {
        std::string damaged = text;
        damaged[random() % damaged.size()] = std::string_view("\"\\:,{}x").at(random() % 7);
        const std::string shown = hideSecretsInJson(damaged).value_or(damaged);
        EXPECT_TRUE(!Json::accept(damaged) || Json::accept(shown)) << damaged;
    }
}

} // namespace nightjar::test
