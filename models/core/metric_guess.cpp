#include "models/core/metric.h"

#include <QHash>
#include <QRegularExpression>
#include <QSet>

// A name is read as a phrase of lower-case words, with one space between them: "Mean TTFT (ms)" is "mean ttft ms", and
// "tok/s" is "tok per s". Whatever stays doubtful gets Direction::None, so that it is never called an improvement.
namespace nightjar {
namespace {

const QString timeUnits = "ns|nsec|nanos|nanoseconds?|us|usecs?|micros|microseconds?|ms|msecs?|millis|milliseconds?|"
                          "s|secs?|seconds?|mins|minutes?|hours?";
const QString sizeUnits = "bytes?|[kmgt]i?b|[kmgt]bytes";
const QString unitsOfWork = "ops?|its?|iters?|iterations?|steps?|toks?|tokens?|samples?|imgs?|images?|reqs?|requests?|"
                            "items?|frames?|quer(y|ies)|calls?|batch(es)?|epochs?|elem(ent)?s?|[kmgtp]?flops?";

/// Matches any of the alternatives, as whole words.
QRegularExpression anyOf(const QString& alternatives) {
    return QRegularExpression("\\b(" + alternatives + ")\\b");
}

QString phraseOf(QString name) {
    static const QRegularExpression spelledWhole(R"(\b([KMGT]i?B|[KMGT]?FLOP|[KMGT]?OP)(ps|s)?\b|(?<=[a-z_])[KMGT]iB)");
    static const QRegularExpression humps("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])");
    // After a plural or a unit, a slash divides. In "train/step_time" it only separates.
    static const QString dividend = unitsOfWork + '|' + sizeUnits + '|' + timeUnits + R"(|\w*[^s\W]s)";
    static const QString divisor = timeUnits + "|min|h|" + unitsOfWork + "|gpu|w|watt";
    static const QRegularExpression slash(
        QString(R"((\b(?:%1)\s*)/\s*(?=(%2)\b(?! per\b))|/\s*(?=(s|sec)\b(?! per\b)))").arg(dividend, divisor));
    static const QRegularExpression separators("[^a-z0-9]+");
    // "gb_s" and "it_s" are rates, while "elapsed_s" and "step_s" are times.
    static const QRegularExpression impliedPer(
        "\\b(" + sizeUnits + "|it|tok|img|req|[kmgtp]?flop|ops|tokens|samples|images|items) (s|sec)$");
    name.replace('_', ' ').replace(u'µ', 'u').replace(u'μ', 'u');
    for (const QRegularExpressionMatch& match : spelledWhole.globalMatch(QString(name)))
        name.replace(match.capturedStart() + 1, match.capturedLength() - 1, match.captured().mid(1).toLower());
    return name.replace(humps, " ")
        .toLower()
        .replace(slash, "\\1 per ")
        .replace('@', " at ")
        .replace(separators, " ")
        .trimmed()
        .replace(impliedPer, "\\1 per \\2");
}

QString unitText(const QString& word) {
    static const QList<std::pair<QRegularExpression, QString>> spellings{
        {anyOf("ns|nsec|nano.*"), "ns"},  {anyOf("us|usecs?|micro.*"), "µs"}, {anyOf("ms|msecs?|milli.*"), "ms"},
        {anyOf("s|secs?|seconds?"), "s"}, {anyOf("mins?|minutes?"), "min"},   {anyOf("hours?"), "h"},
        {anyOf("bytes?"), "B"},           {anyOf("tok|tokens?"), "tokens"},   {anyOf("gbps"), "GB/s"},
        {anyOf("gflops"), "GFLOP/s"},     {anyOf("tflops"), "TFLOP/s"}};
    static const QRegularExpression size = anyOf(sizeUnits);
    for (const auto& [pattern, unit] : spellings) {
        if (word.contains(pattern))
            return unit;
    }
    return word.contains(size) ? word.left(1).toUpper() + (word.at(1) == 'i' ? "iB" : "B") : word;
}

struct Meaning {
    Direction direction = Direction::None;
    Role role = Role::Unknown;
    QString unit{};
};

struct Vocabulary {
    QRegularExpression words;
    Meaning meaning;
};

/// Of the words that say what is measured, the last is the subject: "loss time" is a time.
struct Subject {
    Meaning meaning{};
    bool isContested = false; ///< another word points the other way
};

Subject subjectOf(const QString& phrase) {
    using enum Direction;
    static const std::vector<Vocabulary> vocabularies{
        {anyOf(
             "mismatch(es|ed)?|errors|errs|fail(s|ed|ures?)?(?! (rate|ratio))|divergence|corrupt(ed|ions?)|wrong|nans|"
             "infs|ooms?|crash(es)?|hangs|timeouts|timed out|(error|nan|inf|timeout) (count|total)|num "
             "(error|nan|inf)"),
         {Zero, Role::Counter}},
        {anyOf("checksum|digest|hash|crc(32)?|sha(1|256)?|md5"), {Unchanged, Role::Fingerprint}},
        {anyOf("(?<!packet )loss(?! scale)"), {Unchanged, Role::Quality}},
        {anyOf("latency|latencies|lat|time|times|duration|elapsed|runtime|walltime|wall "
               "clock|delay|ttft|tpot|itl|e2el|rtt|"
               "cycles"),
         {Lower, Role::Timing}},
        {anyOf("throughput|thruput|tput|goodput|bandwidth|(alg|bus)?bw|speed|speedup|[qftri]ps|iops|[kmg]bps|"
               "[kmgtp]flops|tops|frame rate"),
         {Higher, Role::Rate}},
        {anyOf("accuracy|acc|mfu|hfu|efficiency|hits?|recall|f1|auc|bleu|rouge|psnr|ssim|exact match|"
               "(success|pass|accept|acceptance) rate"),
         {Higher, Role::Quality}},
        {anyOf("error(?! (count|total))|err|rmse|mae|mse|wer|cer|perplexity|ppl|ulps?|fail(ure)? (rate|ratio)|packet "
               "loss"),
         {Lower, Role::Quality}},
        {anyOf("overhead|slowdown|miss(es)?|retries|stalls?|faults|spills?|dropped|drops|cost|energy|joules|jitter|"
               "allocs|allocations|graph breaks|recompiles"),
         {Lower, Role::Counter}},
    };
    Subject subject;
    qsizetype end = -1;
    QSet<bool> ways;
    for (const auto& [words, meaning] : vocabularies) {
        for (const QRegularExpressionMatch& match : words.globalMatch(phrase)) {
            ways << (meaning.direction == Higher);
            if (match.capturedEnd() > end) {
                end = match.capturedEnd();
                subject.meaning = meaning;
            }
        }
    }
    subject.isContested = ways.size() > 1;
    return subject;
}

/// "ops per ms", "sec per iter", "errors per sec". Nothing if the ratio itself says nothing, as in "loss per token".
std::optional<Meaning> meaningOfRatio(const QString& phrase) {
    using enum Direction;
    static const QRegularExpression perTime("^(.*?)(\\w+) per (" + timeUnits + "|min|h)\\b");
    static const QRegularExpression timePer("\\b(" + timeUnits + ") per\\b");
    static const QRegularExpression perCost("\\bper (w|watt|joule|dollar|usd)\\b");
    static const QRegularExpression counted = anyOf(unitsOfWork + '|' + sizeUnits);
    static const QRegularExpression endsInTime("\\b(?<!per )(" + timeUnits + ")$");
    const auto rate = perTime.match(phrase);
    if (const auto time = timePer.match(phrase);
        time.hasMatch() && (!rate.hasMatch() || time.capturedStart() < rate.capturedStart(3)))
        return Meaning{Lower, Role::Timing, unitText(time.captured(1))};
    if (!rate.hasMatch())
        return phrase.contains(perCost) ? std::optional(Meaning{Higher, Role::Rate}) : std::nullopt;

    const QString what = rate.captured(2);
    const Meaning subject = subjectOf(rate.captured(1) + what).meaning;
    const QString unit =
        what.contains(counted) ? unitText(what).section('/', 0, 0) + '/' + unitText(rate.captured(3)) : "";
    if (subject.role == Role::Counter)
        return Meaning{Lower, Role::Counter, unit};
    // "time per sec audio" is a time, while "latency test tokens per sec" is a rate.
    if (subject.direction != None && subject.direction != Higher && !what.contains(counted))
        return Meaning{subject.direction, subject.role};
    return phrase.contains(endsInTime) ? Meaning{} : Meaning{Higher, Role::Rate, unit};
}

Meaning meaningOfQuantity(const QString& phrase) {
    using enum Direction;
    // A unit after a number belongs to a condition, as in "goodput at 100 ms".
    static const QRegularExpression timeUnit(R"((?<!\b\d |\b\d\d |\b\d\d\d )\b()" + timeUnits + ")\\b(?<!^s)");
    static const QRegularExpression sizeUnit = anyOf(sizeUnits);
    static const QRegularExpression rateUnit = anyOf("gbps|gflops|tflops");
    static const QRegularExpression condition(" (at|to|under|with|for|after|before|during|vs|per) .*");
    static const QRegularExpression memory = anyOf("mem|memory|rss|vram|hbm|heap|footprint|(binary|code|file) size");
    static const QRegularExpression amount =
        anyOf("util|utili[sz]ation|clock|score|moved|read|written|sent|transferred");
    if (const auto ratio = meaningOfRatio(phrase))
        return *ratio;
    const QString head = QString(phrase).remove(condition);
    const auto [subject, isContested] = subjectOf(head);
    if (const auto unit = timeUnit.match(phrase); unit.hasMatch()) {
        return subject.direction == Higher ? Meaning{} : Meaning{Lower, Role::Timing, unitText(unit.captured(1))};
    }
    if (isContested || (subject.direction == Lower && subject.role == Role::Timing && head.endsWith("score")))
        return {};
    if (subject.direction != None)
        return {subject.direction, subject.role, unitText(rateUnit.match(phrase).captured())};
    const QString unit = unitText(sizeUnit.match(phrase).captured());
    if (head.contains(memory) && !head.contains(amount))
        return {Lower, Role::Size, unit};
    return {None, unit.isEmpty() ? Role::Unknown : Role::Size, unit};
}

Meaning meaningOfName(const QString& name) {
    using enum Direction;
    static const QRegularExpression context("\\b(timeout|limit|budget|threshold|tolerance|seed|timestamp|pid|id)( (" +
                                            timeUnits + '|' + sizeUnits + "))?$");
    static const QRegularExpression setup(
        "^((max|global|local|micro|train|eval|eff) )*((seq|sequence|context|ctx|prompt|input|output) ?len(gth)?|"
        "(batch|world|block|hidden|vocab|message|tp|pp|dp|ep|\\w+ parallel) ?size|batch|bs|concurrency|learning "
        "rate|lr|"
        "(hidden|head) dim|(n|num) ?(gpus?|nodes|ranks|threads|layers|heads|experts|prompts|workers))$");
    static const QRegularExpression spread = anyOf("std|stddev|stdev|stderr|sd|variance|cv|iqr|mad");
    static const QRegularExpression shortfall(" (drop|loss|degradation|gap|penalty)( (pct|percent))?$");
    static const QRegularExpression reversal =
        anyOf("saved|savings?|reduction|improvement|gain|delta|change|free|available|headroom|remaining|left|"
              "between|until|inverse|inv|neg|negative|uptime|without|no|non|not|lifetime|battery|endurance|survival|"
              "slack|margin");
    static const QRegularExpression timeToFailure =
        anyOf("mtbf|mttf|mtbi|time (to|between) (fail(ures?)?|crash(es)?)(?! (count|detect|recover))");
    const QString phrase = phraseOf(name);
    if (phrase.contains(setup))
        return {None, Role::Setup};
    if (phrase.contains(context))
        return {None, Role::Context};
    if (phrase.contains(timeToFailure))
        return {Higher, Role::Quality, meaningOfQuantity(phrase).unit};
    if (phrase.contains(shortfall) && meaningOfQuantity(QString(phrase).remove(shortfall)).direction == Higher)
        return {Lower, Role::Quality};
    Meaning meaning = meaningOfQuantity(phrase);
    if (meaning.direction == Zero || meaning.role == Role::Fingerprint)
        return meaning;
    if (phrase.contains(reversal))
        return {None, Role::Unknown, meaning.unit};
    // Less spread is better whatever is measured, and none at all is no fault.
    if (phrase.contains(spread) && meaning.direction != None)
        return {Lower, Role::Unknown, meaning.unit};
    return meaning;
}

} // namespace

const Metric& guessMetric(const QString& name) {
    thread_local QHash<QString, const Metric*> known;
    const Metric*& metric = known[name];
    if (metric == nullptr) {
        const auto [direction, role, unit] = meaningOfName(name);
        metric = &intern({.name = name,
                          .unit = unit,
                          .direction = direction,
                          .role = role,
                          .label = QString(name).replace('_', ' '),
                          .isGuessed = true});
    }
    return *metric;
}

} // namespace nightjar
