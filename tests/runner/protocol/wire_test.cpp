#include "runner/protocol/wire.h"
#include "runner/supervisor/child_process.h"

#include <gtest/gtest.h>

#include <limits>
#include <random>

namespace nightjar::runner {
namespace {

class Wire : public testing::Test {
protected:
    std::size_t below(std::size_t limit) { return m_engine() % limit; }

    std::string text() {
        const std::vector<std::string> pieces{"a", " ", "\n", "\"", "\\", "{", "}", "µ", "\t", std::string(1, '\0')};
        std::string result;
        for (std::size_t left = below(12); left > 0; --left)
            result += pieces[below(pieces.size())];
        return result;
    }

    Message message() {
        const double number = std::uniform_real_distribution(-1e9, 1e9)(m_engine);
        const auto fault = static_cast<Fault>(below(names_of(Fault{}).size()));
        switch (below(9)) {
        case 0: return Inventory{{{text(), m_engine()}}, {{text(), text()}}, text()};
        case 1: return runner::Setup{static_cast<Scale>(below(2)), {text(), text()}, {{text(), text()}}};
        case 2: return Ready{};
        case 3: return Progress{text(), number};
        case 4: return Trial{number, {{text(), number / 3}}, {{text(), below(2) == 0, text(), fault}}};
        case 5: return Stall{static_cast<int>(below(8)), static_cast<std::int64_t>(below(1000))};
        case 6: return Observation{static_cast<int>(below(4)), text(), text(), below(2) == 0};
        case 7: return Observation{static_cast<int>(below(4)), text(), below(2) == 0};
        default: return Failure{fault, text()};
        }
    }

    static std::string reencoded(std::string_view line) {
        const auto decoded = decode_message(line);
        return decoded ? encode_message(*decoded) : "";
    }

private:
    std::mt19937_64 m_engine{11}; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

TEST_F(Wire, MessagesSurviveAnyChunkingAmongOtherOutput) {
    std::vector<std::string> sent;
    std::string stream;
    for (int i = 0; i < 500; ++i) {
        sent.push_back(encode_message(message()));
        stream += text() + "\n" + sent.back() + "\n";
    }
    std::vector<std::string> received;
    LineSplitter lines([&](std::string_view line) {
        if (std::string again = reencoded(line); !again.empty())
            received.push_back(std::move(again));
    });
    for (std::size_t at = 0, size = 0; at < stream.size(); at += size) {
        size = 1 + below(200);
        lines.feed(std::string_view(stream).substr(at, size));
    }
    EXPECT_EQ(received, sent);
}

TEST_F(Wire, DamagedLinesAreRefusedOrWellFormedAndNeverThrow) {
    for (int i = 0; i < 2000; ++i) {
        std::string line = encode_message(message());
        ASSERT_FALSE(decode_message(line.substr(0, below(line.size())))) << line;
        line[below(line.size())] = static_cast<char>(below(256));
        const std::string once = reencoded(line);
        ASSERT_EQ(reencoded(once), once) << line;
    }
}

TEST_F(Wire, OtherJsonIsNoMessage) {
    for (const char* line : {"{}", "[]", R"({"nightjar":1})", R"({"nightjar":"news"})",
                             R"({"nightjar":"setup","scale":"huge"})", R"({"nightjar":"progress","stage":"x"})"})
        EXPECT_FALSE(decode_message(line)) << line;
}

TEST_F(Wire, ATrialWithANanMetricStillArrives) {
    const Trial trial{1, {{"sum", std::numeric_limits<double>::quiet_NaN()}, {"n", 8}}};
    const Trial arrived = std::get<Trial>(decode_message(encode_message(trial)).value_or(Ready{}));
    EXPECT_TRUE(std::isnan(arrived.metrics.at("sum")));
    EXPECT_EQ(arrived.metrics.at("n"), 8);
}

TEST_F(Wire, AnEndlessLineComesInPieces) {
    std::vector<std::size_t> sizes;
    LineSplitter lines([&](std::string_view line) { sizes.push_back(line.size()); });
    lines.feed(std::string(LineSplitter::longest_line + 5, 'x'));
    lines.flush();
    EXPECT_EQ(sizes, (std::vector<std::size_t>{LineSplitter::longest_line, 5}));
}

} // namespace
} // namespace nightjar::runner
