#include "models/readers/results/run_builder.h"

#include "models/core/secrets.h"
#include "models/core/statistics.h"
#include "models/core/wording.h"
#include "models/readers/json/json.h"
#include "models/readers/limits.h"

#include <QFileInfo>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

QRegularExpression caseless(const QString& pattern) {
    return QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption);
}

/// Evenly spread over the run. More would not sharpen a comparison, and a fast benchmark has millions.
std::vector<double> thinned(std::vector<double> samples) {
    constexpr std::size_t mostSamples = 1000;
    if (samples.size() <= mostSamples)
        return samples;
    std::vector<double> kept(mostSamples);
    for (std::size_t index = 0; index < mostSamples; ++index)
        kept[index] = samples[index * samples.size() / mostSamples];
    return kept;
}

int weightOf(Verdict verdict) {
    constexpr std::array rising{Verdict::Skip, Verdict::Record, Verdict::Pass, Verdict::Fail};
    return static_cast<int>(std::ranges::find(rising, verdict) - rising.begin());
}

struct UnitRule {
    QRegularExpression spellings;
    const char* unit; ///< null keeps the file's own text
    Direction direction;
    Role role;
};

/// A metric without a name, with what the unit says.
Metric metricOfUnit(const QString& text) {
    using enum Direction;
    const auto whole = [](const QString& pattern) { return caseless(QRegularExpression::anchoredPattern(pattern)); };
    const auto time = [&](const QString& words) { return whole('(' + words + ")( ?/ ?(iter|op|it|call|run))?"); };
    static const std::vector<UnitRule> rules{
        {time("ns|nsecs?|nanos(econds?)?"), "ns", Lower, Role::Timing},
        {time("[uµμ](s|secs?)|micros(econds?)?"), "µs", Lower, Role::Timing},
        {time("ms|msecs?|millis(econds?)?"), "ms", Lower, Role::Timing},
        {time("s|secs?|seconds?"), "s", Lower, Role::Timing},
        {time("mins|minutes?"), "min", Lower, Role::Timing},
        {time("hours?"), "h", Lower, Role::Timing},
        {whole(R"(.*(/ ?|per[ _])([nuµm]?s|sec|second|min|minute|h|hour)(/.*)?|[kmgtp]?(fl)?ops|[kmgt]i?bps|[fqrt]ps)"),
         nullptr, Higher, Role::Rate},
        {whole(R"(([nuµμm]?s|secs?|seconds?) ?(/|per ).*|min|h|(cpu )?cycles(/.*)?)"), nullptr, Lower, Role::Timing},
        {whole("bytes?"), "B", Lower, Role::Size},
        {whole("([kmgt]i?)?b(ytes)?(/(op|iter))?"), nullptr, Lower, Role::Size},
        {whole("(allocs|allocations|instructions)(/(op|iter))?"), nullptr, Lower, Role::Counter},
    };
    const QString unit = text.simplified();
    const auto rule =
        std::ranges::find_if(rules, [&](const UnitRule& one) { return one.spellings.match(unit).hasMatch(); });
    if (rule == rules.end())
        return {.unit = unit};
    return {
        .unit = rule->unit != nullptr ? QString(rule->unit) : unit, .direction = rule->direction, .role = rule->role};
}

const Metric& cachedMetricOfUnit(const QString& unit) {
    thread_local QHash<QString, const Metric*> known;
    const Metric*& metric = known[unit];
    if (metric == nullptr)
        metric = &intern(metricOfUnit(unit));
    return *metric;
}

} // namespace

CellBuilder::CellBuilder(const QString& entry, const QString& name) {
    m_result.entry = entry;
    m_result.cell = cellKey(entry, name);
}

void CellBuilder::add(const Metric& metric, double value, std::vector<double> samples) {
    const auto place = m_places.constFind(metric.name);
    if (place == m_places.cend()) {
        m_places.insert(metric.name, m_repeats.size());
        m_repeats.push_back({&metric, {value}, std::move(samples)});
        return;
    }
    Repeats& repeats = m_repeats[*place];
    const QString& unit = repeats.metric->unit;
    if (const auto factor = metric.unit == unit ? std::optional(1.0) : unitFactor(metric.unit, unit)) {
        repeats.values.push_back(value * *factor);
    } else {
        const QString name = metric.name + " (" + metric.unit + ')';
        add(declaredMetric(name, metric.unit, metric.direction, metric.role), value, std::move(samples));
    }
}

void CellBuilder::add(const Metric& metric, std::optional<double> value) {
    if (value)
        add(metric, *value);
}

void CellBuilder::judge(Verdict verdict, const QString& reason) {
    constexpr qsizetype mostReasons = 5;
    constexpr qsizetype longestReason = 500;
    if (m_verdict && weightOf(verdict) < weightOf(*m_verdict))
        return;
    if (std::exchange(m_verdict, verdict) != verdict)
        m_result.reasons.clear();
    if (reason.isEmpty() || m_result.reasons.size() == mostReasons)
        return;
    const QString text = withoutSecrets(reason.left(longestReason)).simplified();
    if (!text.isEmpty() && !m_result.reasons.contains(text))
        m_result.reasons << text;
}

Result CellBuilder::finish() && {
    if (!m_repeats.empty())
        judge(Verdict::Record);
    m_result.verdict = m_verdict.value_or(Verdict::Record);
    if (m_result.verdict == Verdict::Fail)
        m_repeats.clear();
    for (auto& [metric, values, samplesOfFirst] : m_repeats) {
        // A median would hide a value that is not finite.
        const auto broken = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
        const double value = broken != values.end() ? *broken : values.size() == 1 ? values.front() : median(values);
        m_result.measurements.add(*metric, value, thinned(std::move(values.size() == 1 ? samplesOfFirst : values)));
    }
    return std::move(m_result);
}

CellBuilder& RunBuilder::cell(const QString& entry, const QString& name) {
    QString group = entry.trimmed().normalized(QString::NormalizationForm_C);
    QString own = name.trimmed().normalized(QString::NormalizationForm_C);
    if (group.isEmpty())
        group.swap(own);
    if (group.isEmpty())
        throw InputError("a result has no name");
    const QString key = cellKey(group, own);
    if (key.size() > limits::nameCharacters)
        throw InputError(QString("a name is longer than the limit of %1 characters: ").arg(limits::nameCharacters) +
                         abridged(key));
    CellBuilder*& cell = m_cellsByKey[key];
    if (cell == nullptr)
        cell = &m_cells.emplace_back(group, own);
    return *cell;
}

void RunBuilder::describe(const QString& key, const QString& value) {
    constexpr qsizetype longestValue = 200;
    const QString text = value.simplified().left(longestValue);
    if (text.isEmpty() || key.isEmpty())
        return;
    if (const auto known = m_properties.find(key); known == m_properties.end())
        m_properties.insert(key, text);
    else if (*known != text)
        known->clear();
}

void RunBuilder::describe(const RunOrigin& origin) {
    if (commit.id.isEmpty())
        commit.id = origin.commit;
    if (machine.isEmpty())
        machine = origin.properties.value("gpu", origin.machine);
    for (const auto& [key, value] : origin.properties.asKeyValueRange())
        describe(key, value);
}

void RunBuilder::noteTime(std::optional<Timestamp> time) {
    if (time && (!m_time || *time < *m_time))
        m_time = time;
}

ResultRun RunBuilder::finish() && {
    ResultRun run{{}, m_time, machine.simplified()};
    run.build.commit = commit;
    m_properties.removeIf([](Properties::iterator property) { return property->isEmpty(); });
    run.build.properties = m_properties;
    run.build.results.reserve(std::ssize(m_cells));
    for (; !m_cells.empty(); m_cells.pop_front()) {
        const auto position = static_cast<int>(run.build.results.size());
        run.build.results.emplace_back(std::move(m_cells.front()).finish()).position = position;
    }
    return run;
}

QString RunOrigin::key() const {
    return (QStringList{commit, machine} + properties.keys() + properties.values()).join('\n');
}

RunBuilder& Reading::runAt(std::optional<Timestamp> time, const RunOrigin& origin) {
    RunBuilder*& run = m_runsByKey[{time, origin.key()}];
    if (run == nullptr) {
        run = &m_runs.emplace_back();
        run->noteTime(time);
        run->describe(origin);
    }
    return *run;
}

RunBuilder& Reading::runAround(std::optional<Timestamp> time, const RunOrigin& origin, const QString& what) {
    constexpr std::chrono::hours longestPause(6);
    if (!time)
        return runAt(time, origin);
    OpenRun& open = m_openRuns[origin.key()];
    if (open.measuredAt.isEmpty() || std::chrono::abs(*time - open.latest) > longestPause ||
        open.measuredAt.value(what, *time) != *time)
        open = {*time, *time, {}};
    open.latest = *time;
    open.measuredAt.insert(what, *time);
    return runAt(open.start, origin);
}

void Reading::warn(const QString& warning) {
    constexpr qsizetype mostWarnings = 10;
    if (m_warnings.size() < mostWarnings && !m_warnings.contains(warning))
        m_warnings << warning;
}

QString Reading::lastingFileName() const {
    static const QRegularExpression endings = caseless(R"((\.(gz|xz|zst|bz2|csv|tsv|txt|log|out|jsonl?|xml))+$)");
    static const QRegularExpression ofOneRun = caseless(
        R"((?<![a-z\d])(20\d\d[-_.]?[01]\d[-_.]?[0-3]\d([-_T ]?\d\d([-_:.]?\d\d){1,2}Z?)?|1\d{9}|)"
        R"((?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}|(run|build|job|night|nightly|day|slurm)[-_]?\d+)(?![a-z\d])|^\d+$| \(\d+\)$)");
    static const QRegularExpression looseJoints(R"(^[-_. ]+|[-_. ]+$|(?<=[-_. ])[-_. ]+)");
    return QFileInfo(input.path).fileName().remove(endings).remove(ofOneRun).remove(looseJoints);
}

ResultFile Reading::finish(const QString& format) && {
    ResultFile file{format, {}, m_warnings};
    std::map<std::pair<Timestamp, QString>, int> runsAt;
    for (RunBuilder& builder : m_runs) {
        if (builder.isEmpty())
            continue;
        ResultRun& run = file.runs.emplace_back(std::move(builder).finish());
        // Lane and time identify a build, so the commits of a table that only gives days keep the file's order.
        if (run.time)
            *run.time += std::chrono::microseconds(runsAt[{*run.time, run.machine}]++);
    }
    std::ranges::stable_sort(file.runs, {}, &ResultRun::time);
    return file;
}

const Metric& declaredMetric(const QString& name, const QString& unit, Direction direction, Role role,
                             const QString& label) {
    return intern({name, unit, direction, role, (label.isEmpty() ? QString(name).replace('_', ' ') : label).trimmed()});
}

const Metric& timingMetric(const QString& name, const QString& unit, const QString& label) {
    return declaredMetric(name, cachedMetricOfUnit(unit).unit, Direction::Lower, Role::Timing, label);
}

const Metric& rateMetric(const QString& name, const QString& unit, const QString& label) {
    return declaredMetric(name, unit, Direction::Higher, Role::Rate, label);
}

NameAndUnit splitOffUnit(const QString& name) {
    static const QRegularExpression bracketed(R"(^(.*[^\s_])[\s_]*[(\[]([^()\[\]]{1,20})[)\]]$)");
    const auto parts = bracketed.match(name);
    if (parts.hasMatch() && (isKnownUnit(parts.captured(2)) || parts.captured(2) == "%"))
        return {parts.captured(1), parts.captured(2)};
    return {name, {}};
}

const Metric& namedMetric(const QString& name, const QString& unit, Direction stated) {
    const auto [words, unitInName] = splitOffUnit(name);
    const Metric& ofUnit = cachedMetricOfUnit(unit.isEmpty() ? unitInName : unit);
    const QString label = QString(words).replace('_', ' ');
    if (ofUnit.isNoisy())
        return declaredMetric(name, ofUnit.unit, ofUnit.direction, ofUnit.role, label);
    const Metric& guess = guessMetric(words);
    const Direction direction = guess.direction == Direction::None && !guess.describesRun() ? stated : guess.direction;
    if (guess.name == name && ofUnit.unit.isEmpty() && direction == guess.direction)
        return guess;
    return declaredMetric(name, ofUnit.unit.isEmpty() ? guess.unit : ofUnit.unit, direction, guess.role, label);
}

const Metric& soleMetric(const QString& cell, const QString& unit, Direction stated) {
    const Metric& ofUnit = cachedMetricOfUnit(unit);
    if (ofUnit.isNoisy()) {
        static const QMap<Role, QString> names{
            {Role::Timing, "time"}, {Role::Rate, "throughput"}, {Role::Size, "memory"}};
        return declaredMetric(names.value(ofUnit.role, "value"), ofUnit.unit, ofUnit.direction, ofUnit.role);
    }
    // The name is a benchmark's: "hash" or "rate_limit" there says what ran, and not what kind of number this is.
    const Metric& guess = guessMetric(cell);
    const bool isAllThereIs = ofUnit.unit.isEmpty() && stated == Direction::None && !guess.describesRun() &&
                              (!guess.isFingerprint() || cell.contains(QLatin1String("checksum"), Qt::CaseInsensitive));
    if (guess.isNoisy() || isAllThereIs)
        return declaredMetric("value", unit.isEmpty() ? guess.unit : ofUnit.unit, guess.direction, guess.role);
    // More tests or more GPUs are neither better nor worse, whatever the file says of its other values.
    if (cell.endsWith(QLatin1String("count"), Qt::CaseInsensitive))
        return declaredMetric("count", ofUnit.unit == "count" ? QString() : ofUnit.unit, Direction::None,
                              Role::Counter);
    return declaredMetric("value", ofUnit.unit, stated, Role::Unknown);
}

bool isKnownUnit(const QString& unit) {
    return cachedMetricOfUnit(unit).isNoisy();
}

QString parameterText(const QString& key, const QString& value) {
    const bool isLeftOut = value.trimmed().isEmpty() || (isSecretName(key) && value.toInt() == 0);
    return isLeftOut ? QString() : '/' + key.trimmed() + '=' + value.trimmed();
}

QString lastingHostName(const QString& host) {
    // Three digits number a node of a pool, unless they are a GPU's model. A pod ends in five letters without a vowel.
    static const QRegularExpression models =
        caseless(R"((?<![a-z\d])([ahbvp]|g[bh]|mi)[1-4][0-5][05]x?(?!\d)|rtx-?\d{4})");
    static const QRegularExpression temporary = caseless(
        R"(\d{3}|[\da-f]{10}|\d+-\d+|-[b-df-hj-np-tv-z\d]{5}$|runner|^(localhost|fv-az|ip-|pkrvm|buildkitsandbox|unknown))");
    const QString name = host.trimmed().section('.', 0, 0);
    return temporary.match(QString(name).remove(models)).hasMatch() ? QString() : name;
}

std::optional<Timestamp> timeSinceEpoch(std::optional<double> count) {
    constexpr double earliest = 1e8; // 1973
    constexpr double latest = 1e11;  // 5138
    for (const double microsecondsEach : {1e6, 1e3, 1.0, 1e-3}) {
        const double microseconds = count.value_or(0) * microsecondsEach;
        if (microseconds >= earliest * 1e6 && microseconds < latest * 1e6)
            return Timestamp(std::chrono::microseconds(std::llround(microseconds)));
    }
    return std::nullopt;
}

QString commitIdIn(const QString& text) {
    const QString id = text.trimmed().toLower();
    return isCommitId(id) ? id : QString();
}

QString stackProperty(const QString& key) {
    static const QRegularExpression known = caseless(
        R"(^(?:(gpu|cpu)(?:[_ ](?:name|model|type|info))?|(?:py(?=torch))?(rocm|cuda|hip|torch|driver|cudnn|cublas|[nr]ccl|)"
        R"(python|compiler|os|image)|(?:py(?=torch))?([a-z][a-z\d]{1,20})[_ ]version)$)");
    const auto match = known.match(key.trimmed());
    const QString name = match.captured(match.lastCapturedIndex()).toLower();
    return name == "schema" || name == "library" ? QString() : name;
}

bool namesCommit(const QString& key) {
    static const QRegularExpression commit =
        caseless(R"(^((git|head)[-_ .]?)?(commit([-_ .]?(id|sha|hash))?|sha|rev|revision)$|^git[-_ .]?hash$)");
    return commit.match(key.trimmed()).hasMatch();
}

void noteUsersKey(const QString& key, const QString& value, RunOrigin& origin) {
    // "gpu": "0" is an index.
    static const QRegularExpression numbers(R"(^[\d, ]*$)");
    if (value.isEmpty())
        return;
    if (namesCommit(key)) {
        origin.commit = commitIdIn(value);
    } else if (const QString property = stackProperty(key); !property.isEmpty()) {
        if ((property != "gpu" && property != "cpu") || !numbers.match(value).hasMatch())
            origin.properties.insert(property, value);
    }
}

RunOrigin originFromUsersKeys(const Json& object) {
    RunOrigin origin;
    if (!object.is_object())
        return origin;
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        if (value.is_string())
            noteUsersKey(QString::fromStdString(key), scalarText(value), origin);
    }
    return origin;
}

const Json& memberAt(const Json& json, std::initializer_list<std::string_view> path) {
    static const Json absent;
    const Json* place = &json;
    for (const std::string_view key : path) {
        const auto member = place->find(key);
        if (member == place->end())
            return absent;
        place = &*member;
    }
    return *place;
}

QString scalarText(const Json& json) {
    if (json.is_string())
        return json.get<QString>().trimmed();
    if (json.is_number_float())
        return std::isinf(json.get<double>()) ? "inf" : exactText(json.get<double>());
    return json.is_number() || json.is_boolean() ? QString::fromStdString(json.dump()) : QString();
}

QString textAt(const Json& json, std::initializer_list<std::string_view> path) {
    return scalarText(memberAt(json, path));
}

} // namespace nightjar
