#include "models/store/team/team_record.h"

#include "models/core/error.h"
#include "models/core/history.h"
#include "models/core/secrets.h"
#include "models/core/wording.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_field.h"
#include "models/readers/json/json_parser.h"

#include <QRegularExpression>

namespace nightjar {
namespace {

constexpr int triageFileVersion = 1;

QString sharedText(const QString& text) {
    return withoutHomeFolders(withoutSecrets(text));
}

QString requiredText(const JsonField& field) {
    if (field.required().text().isEmpty())
        field.failExpecting("some text");
    return field.text();
}

Timestamp requiredTime(const JsonField& field) {
    // Later records are dated after this one, and must still have four digits in their year.
    constexpr int lastYear = 9000;
    const auto time = parseTimestamp(field.text());
    if (!time || utcDate(*time).year() > lastYear)
        field.failExpecting("a time such as 2026-08-26T16:02:34Z");
    return *time;
}

template <typename Enum>
Enum requiredName(const JsonField& field) {
    const auto value = fromName<Enum>(field.text());
    if (!value)
        field.failExpecting("one of " +
                            QStringList(EnumNames<Enum>::names.begin(), EnumNames<Enum>::names.end()).join(", "));
    return *value;
}

Json sharedCandidates(const JsonField& list) {
    Json shared = Json::array();
    for (const JsonField& pair : list.items()) {
        const QStringList texts = pair.texts();
        if (texts.size() != 2)
            pair.failExpecting("a commit or version, and its title");
        shared.push_back(Json::array({sharedText(texts[0]), sharedText(texts[1])}));
    }
    return shared;
}

Json sharedConclusion(const JsonField& conclusion) {
    Json culprits = Json::array();
    const JsonField listed = conclusion["culprits"];
    for (const JsonField& culprit : listed.items()) {
        if (culprit["between"].items().size() != 2)
            culprit["between"].failExpecting("the last good and the first bad one");
        culprits.push_back({{"between", sharedCandidates(culprit["between"])},
                            {"change_pct", culprit["change_pct"].number()},
                            {"confidence", culprit["confidence"].required().number()},
                            {"measured", sharedText(culprit["measured"].text())}});
    }
    QStringList remarks = conclusion["remarks"].texts();
    std::ranges::transform(remarks, remarks.begin(), sharedText);
    return {{"outcome", requiredText(conclusion["outcome"])},
            {"culprits", culprits},
            {"suspects", sharedCandidates(conclusion["suspects"])},
            {"confidence", conclusion["confidence"].number()},
            {"remarks", remarks},
            {"ends_differ", conclusion["ends_differ"].boolean().value_or(false)}};
}

/// Only what is named here is kept, whatever else a bisection comes to hold.
Json sharedBisectionJson(const JsonField& bisection) {
    Json shared{{"good", sharedText(bisection["good"].text())},
                {"bad", sharedText(bisection["bad"].text())},
                {"ends_only", bisection["ends_only"].boolean().value_or(false)},
                {"repository", linkWithoutSecrets(webAddressOf(bisection["repository"].text()))},
                {"conclusion", sharedConclusion(bisection["conclusion"].required())}};
    if (const JsonField probe = bisection["probe"]; !probe.isAbsent())
        shared["probe"] = {{"signal", requiredText(probe["signal"])},
                           {"cell", sharedName(probe["cell"].text())},
                           {"metric", sharedName(probe["metric"].text())},
                           {"unit", sharedText(probe["unit"].text())},
                           {"chosen_among", probe["chosen_among"].count().value_or(1)}};
    return shared;
}

/// It must have what its action needs.
void checkAction(const JsonField& field, TeamRecord& record) {
    EditRow& row = record.row;
    if (row.isOfFinding())
        row.state = nameOf(requiredName<TriageState>(field["state"]));
    else if (record.isOutcome())
        row.state = nameOf(requiredName<Outcome>(field["state"]));
    else if (row.action == "direction" && !row.state.isEmpty())
        row.state = nameOf(requiredName<Direction>(field["state"]));
    else if (!row.isExclusion() && !QStringList{"direction", "join", "date"}.contains(row.action))
        field["action"].failExpecting("an action such as triage or exclude");

    if (row.isOfFinding() || row.isExclusion() || row.action == "date")
        field["time"].required();
    if (row.action == "direction")
        requiredText(field["metric"]);
    if (row.action == "join" && row.cells.size() % 3 != 0)
        field["cells"].failExpecting("an old name, a new name and an entry for each cell");
    if (row.action == "split" || row.action == "bisection" || (row.isOfFinding() && !record.builds.empty()))
        field["anchor"].required();
    if (row.action == "bisection")
        record.bisection = sharedBisectionJson(field["bisection"].required()).dump();
}

TeamRecord recordOfField(const JsonField& field) {
    static const QRegularExpression recordId(QRegularExpression::anchoredPattern("[0-9a-f]{20}"));
    TeamRecord record{.id = field["id"].text(),
                      .made = requiredTime(field["made_at"]),
                      .author = singleLine(field["author"].text()),
                      .isUndone = field["undone"].boolean().value_or(false),
                      .row = {.action = field["action"].text(),
                              .findingId = field["finding"].text(),
                              .state = field["state"].text(),
                              .note = field["note"].text(),
                              .lane = field["lane"].text(),
                              .cell = field["cell"].text(),
                              .metric = field["metric"].text(),
                              .cells = field["cells"].texts(),
                              .owner = field["owner"].text()},
                      .artifacts = field["artifacts"].texts(),
                      .changed = field["changed"].texts(),
                      .follows = field["follows"].texts()};
    if (!recordId.match(record.id).hasMatch())
        field["id"].failExpecting("20 hexadecimal digits");
    const QString link = field["issue"].text();
    try {
        record.row.issueUrl = checkedIssueUrl(link);
    } catch (const InputError& error) {
        field["issue"].fail(error.message());
    }
    if (!field["time"].isAbsent())
        record.row.buildTime = requiredTime(field["time"]);
    if (const JsonField anchor = field["anchor"]; !anchor.isAbsent())
        record.anchor = FindingAnchor{.id = {},
                                      .lane = {},
                                      .kind = requiredName<FindingKind>(anchor["kind"]),
                                      .firstSeen = requiredTime(anchor["first_seen"]),
                                      .cells = anchor["cells"].texts(),
                                      .provisional = anchor["provisional"].boolean().value_or(false),
                                      .isPart = anchor["part"].boolean().value_or(false)};
    const JsonField builds = field["builds"];
    for (const JsonField& mark : builds.items())
        record.builds.push_back({requiredTime(mark["time"]), requiredText(mark["digest"])});
    checkAction(field, record);
    return record;
}

} // namespace

QString fieldOf(const Triage& triage, const QString& field) {
    return field == "state"   ? nameOf(triage.state)
           : field == "note"  ? triage.note
           : field == "issue" ? triage.issueUrl
                              : triage.owner;
}

QString sharedName(const QString& name) {
    return withoutHomeFolders(nameWithoutSecrets(name));
}

TeamRecord fitToShare(TeamRecord record) {
    EditRow& row = record.row;
    for (QString* text : {&record.author, &row.note, &row.owner, &row.lane})
        *text = sharedText(*text);
    for (QString* name : {&row.cell, &row.metric})
        *name = sharedName(*name);
    row.issueUrl = linkWithoutSecrets(row.issueUrl);
    std::ranges::transform(row.cells, row.cells.begin(), sharedName);
    if (record.anchor)
        std::ranges::transform(record.anchor->cells, record.anchor->cells.begin(), sharedName);
    return record;
}

std::string sharedBisection(const std::string& document) {
    const Json json = parseJson({document, {}});
    return sharedBisectionJson(JsonField(json)).dump();
}

std::string colleaguesBisection(const TeamRecord& record, const QString& findingId) {
    Json json = Json::parse(record.bisection);
    for (const char* key :
         {"id", "folder", "setup", "output", "target", "cell", "metric", "timeout", "first_seen", "interruption"})
        json[key] = nullptr;
    json["command"] = Json::array();
    json["stages"] = Json::array();
    json["finding"] = findingId;
    json["lane"] = record.row.lane;
    json["conclusion"]["remarks"].push_back(
        QString("It was run by " + (record.author.isEmpty() ? QString("a colleague") : record.author) + '.'));
    return json.dump();
}

std::string textOfRecord(const TeamRecord& record) {
    const EditRow& row = record.row;
    Json json = Json::object();
    const auto put = [&](const char* key, Json value) {
        if (!value.empty())
            json[key] = std::move(value);
    };
    put("id", record.id);
    put("made_at", isoText(record.made));
    put("author", record.author);
    put("undone", record.isUndone ? Json(true) : Json());
    put("action", row.action);
    put("finding", row.findingId);
    put("state", row.state);
    put("note", row.note);
    put("issue", row.issueUrl);
    put("owner", row.owner);
    put("lane", row.lane);
    put("time", row.buildTime ? isoText(*row.buildTime) : QString());
    put("cell", row.cell);
    put("metric", row.metric);
    put("cells", row.cells);
    put("changed", record.changed);
    put("follows", record.follows);
    if (const auto& anchor = record.anchor)
        json["anchor"] = {{"kind", nameOf(anchor->kind)},
                          {"first_seen", isoText(anchor->firstSeen)},
                          {"cells", anchor->cells},
                          {"provisional", anchor->provisional},
                          {"part", anchor->isPart}};
    for (const BuildMark& mark : record.builds)
        json["builds"].push_back({{"time", isoText(mark.time)}, {"digest", mark.digest}});
    put("artifacts", record.artifacts);
    put("bisection", record.bisection.empty() ? Json() : Json::parse(record.bisection));
    return json.dump();
}

TeamRecord recordOfText(const std::string& text) {
    const Json json = parseJson({text, {}});
    return recordOfField(JsonField(json));
}

QByteArray triageFileOf(const std::vector<TeamRecord>& records) {
    // A record to a line, for those who keep the file in git.
    QByteArrayList lines;
    for (const TeamRecord& record : records)
        lines << '\n' + QByteArray::fromStdString(textOfRecord(record));
    return QString(R"({"%1": %2, "records": [)").arg(triageFileKey).arg(triageFileVersion).toUtf8() + lines.join(',') +
           "\n]}\n";
}

std::vector<TeamRecord> readTriageFile(const std::string& text) {
    const Json json = parseJson({text, {}});
    const JsonField file(json);
    if (const JsonField version = file[triageFileKey]; version.required().count() != triageFileVersion)
        version.fail(QString("this Nightjar reads version %1 of triage files; upgrade it").arg(triageFileVersion));
    const JsonField listed = file["records"];
    std::vector<TeamRecord> records;
    for (const JsonField& field : listed.required().items())
        records.push_back(fitToShare(recordOfField(field)));
    return records;
}

} // namespace nightjar
