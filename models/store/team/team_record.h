#pragma once

#include "models/store/edit_row.h"

#include <string>

// What colleagues exchange, and the file that holds it.
namespace nightjar {

/// Names a build by what it holds, since each person may give its project and lane another name.
struct BuildMark {
    Timestamp time;
    QString digest;

    bool operator==(const BuildMark&) const = default;
};

/// One edit, or the outcome of one experiment.
struct TeamRecord {
    QString id{};
    Timestamp made{}; ///< with the id, it puts all records in one order
    QString author{};
    bool isUndone = false;
    /// An outcome has the action "reproduction" or "bisection", with its name in `state` and its sentences in `note`.
    EditRow row{};
    std::optional<FindingAnchor> anchor{}; ///< of a finding about builds; its lane is the row's
    std::vector<BuildMark> builds{};       ///< any of them shows which lane is meant
    QStringList artifacts{};               ///< digests; the first that is known names the artifact
    QStringList changed{};                 ///< those of `triageFields` that the author set, and did not merely keep
    QStringList follows{};                 ///< the newest records about the same thing that the author had
    std::string bisection{};               ///< see sharedBisection()

    bool isOutcome() const { return row.action == "reproduction" || row.action == "bisection"; }
};

inline constexpr std::array triageFields{"state", "note", "issue", "owner"};

/// By one of those names.
QString fieldOf(const Triage& triage, const QString& field);

/// Without secrets and home folders.
TeamRecord fitToShare(TeamRecord record);
QString sharedName(const QString& name);

/// What a stored bisection found, without anything that says what to run or where. Throws InputError.
std::string sharedBisection(const std::string& document);
/// As a stored bisection again, about this finding. It has no id and no command.
std::string colleaguesBisection(const TeamRecord& record, const QString& findingId);

std::string textOfRecord(const TeamRecord& record);
/// Throws InputError.
TeamRecord recordOfText(const std::string& text);

inline constexpr const char* triageFileKey = "nightjar_triage";

/// The same records give the same bytes.
QByteArray triageFileOf(const std::vector<TeamRecord>& records);
/// They come fit to share. Throws InputError, naming the place of the first fault.
std::vector<TeamRecord> readTriageFile(const std::string& text);

} // namespace nightjar
