#include "models/readers/json/json_parser.h"
#include "models/readers/progress_line.h"
#include "tests/support/synthetic.h"

#include <QBuffer>

#include <random>

namespace nightjar::test {
namespace {

std::vector<Json> splitAndParse(QByteArray bytes, qint64 chunkBytes = 4096) {
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    JsonSplitter splitter(buffer, chunkBytes);
    std::vector<Json> documents;
    while (const auto piece = splitter.next())
        documents.push_back(parseJson(*piece));
    return documents;
}

Json randomJson(std::mt19937& random, int depth) {
    static const std::array<const char*, 8> texts{"", "}]", "\\", "\"[{", "NaN", "é😀", "a\nb", ","};
    const auto text = [&] { return texts.at(random() % texts.size()); };
    switch (random() % (depth > 0 ? 6 : 4)) {
    case 0: return nullptr;
    case 1: return static_cast<double>(random()) / 7;
    case 2: return static_cast<int>(random() % 100) - 50;
    case 3: return text();
    case 4: return Json::array({randomJson(random, depth - 1), randomJson(random, depth - 1)});
    default: return Json::object({{text(), randomJson(random, depth - 1)}, {"k", randomJson(random, depth - 1)}});
    }
}

} // namespace

TEST(JsonSplitter, GivesAnArraysItemsWhateverTheEncodingAndChunkSize) {
    std::mt19937 random(7);
    for (int round = 0; round < 300; ++round) {
        std::vector<Json> items(random() % 5);
        for (Json& item : items)
            item = randomJson(random, 3);
        const QString text = QString::fromStdString(Json(items).dump(round % 3 - 1));
        const auto chunkBytes = static_cast<qint64>(3 + random() % 40);
        QStringEncoder utf16(round % 2 == 0 ? QStringEncoder::Utf16LE : QStringEncoder::Utf16BE,
                             QStringEncoder::Flag::WriteBom);
        ASSERT_EQ(splitAndParse(text.toUtf8(), chunkBytes), items);
        ASSERT_EQ(splitAndParse("\xEF\xBB\xBF" + text.toUtf8(), chunkBytes), items);
        ASSERT_EQ(splitAndParse(utf16.encode(text), chunkBytes), items);
    }
}

TEST(JsonSplitter, NeverAcceptsADamagedArrayAsSomethingElse) {
    std::mt19937 random(11);
    int refused = 0;
    for (int round = 0; round < 1500; ++round) {
        std::string text = Json::array({randomJson(random, 3), randomJson(random, 3)}).dump();
        text.at(1 + random() % (text.size() - 1)) = std::string_view("{[\",:\\ x1").at(random() % 9);
        const Json expected = Json::parse(text, nullptr, false);
        std::vector<Json> items;
        const QString error = errorOf([&] { items = splitAndParse(QByteArray::fromStdString(text)); });
        refused += error.isEmpty() ? 0 : 1;
        if (expected.is_discarded())
            ASSERT_THAT(error, Says("line 1, column ")) << text;
        else
            ASSERT_EQ(Json(items), expected) << text;
    }
    EXPECT_GT(refused, 500);
}

TEST(JsonSplitter, ReadsConcatenatedDocuments) {
    EXPECT_EQ(splitAndParse("{\"a\":1}\r\n{\"a\":2}{\"a\":3} [{\"a\":4}]").size(), 4U);
}

TEST(JsonSplitter, NamesThePlaceInTheFile) {
    EXPECT_THAT(errorOf([] { splitAndParse("[\n {\"a\": 1},\n {\"é\": NaN, \"b\": ?}\n]"); }),
                Says("line 3, column 18"));
    EXPECT_THAT(errorOf([] { splitAndParse("[{\"a\": 1},\n{\"a\": "); }), Says("cut short"));
    EXPECT_THAT(errorOf([] { splitAndParse("{\"a\":" + QByteArray(100, '[')); }), Says("64 levels"));
}

TEST(JsonParser, TakesPythonsConstantsAsNumbersButLeavesTextAlone) {
    const Json read = parseJson({R"({"a": [NaN, -Infinity, Infinity], "b": "\"NaN"})", {}});
    EXPECT_TRUE(std::isnan(read["a"][0].get<double>()));
    EXPECT_EQ(read["a"][1], -HUGE_VAL);
    EXPECT_EQ(read["a"][2], HUGE_VAL);
    EXPECT_EQ(read["b"], "\"NaN");
}

TEST(ContentDigest, DependsOnContentAlone) {
    const auto digest = [](const char* text) { return contentDigest(Json::parse(text)); };
    EXPECT_EQ(digest(R"({"a": 8.0, "b": [1]})"), digest(R"({"b":[1.0],"a":8})"));
    EXPECT_NE(digest(R"({"a": 8})"), digest(R"({"a": "8"})"));
    EXPECT_NE(digest(R"(["ab", "c"])"), digest(R"(["a", "bc"])"));
    EXPECT_NE(digest("[9007199254740993]"), digest("[9007199254740992]"));
}

TEST(ProgressLine, DamagedLinesNeverGiveImpossibleProgress) {
    const QByteArray line = R"({"v":1,"event":"progress","stage":"step 2","done":28,"total":100})";
    RunProgress progress;
    ASSERT_TRUE(applyProgressLine(line, progress));
    EXPECT_EQ(progress.stage, "step 2");
    EXPECT_EQ(progress.done, 28);
    EXPECT_FALSE(applyProgressLine("NCCL INFO ready", progress));

    std::mt19937 random(3);
    for (int round = 0; round < 2000; ++round) {
        QByteArray damaged = line;
        damaged[static_cast<qsizetype>(random() % line.size())] = static_cast<char>(random() % 128);
        applyProgressLine(damaged, progress);
        ASSERT_TRUE(progress.done >= 0 && progress.done <= progress.total) << damaged.toStdString();
    }
}

TEST(JsonParser, BuildsWhatTheLibraryBuildsForRepeatedKeysInSmallAndLargeObjects) {
    for (const int keys : {3, 200}) {
        std::string text = R"({"z": [1, {"a": null, "a": [true, -2.5]}, []])";
        for (int i = 0; i < keys; ++i)
            text += ", \"k" + std::to_string(i % (keys - 1)) + "\": " + std::to_string(i);
        text += R"(, "e": {}})";
        EXPECT_EQ(parseJson({text, {}}).dump(), Json::parse(text).dump());
    }
}

} // namespace nightjar::test
