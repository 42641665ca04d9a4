#pragma once

#include "models/analysis/profiles/profile_diff.h"
#include "models/report/document.h"

#include <nlohmann/json_fwd.hpp>

// Profiles in words, for the terminal, the window and a finding's summary.
namespace nightjar {

/// "21.2 ms"
QString millisecondsText(double ms);
/// "+21.2 ms"
QString millisecondsChangeText(double ms);
/// "idle GPU", or on a CPU "outside operators"
QString stepPartText(StepPart part, bool isOfCpu);

/// The verdict, and the first cause.
QString profileHeadline(const ProfileDiff& diff);
QString profileHeadline(const ProfileSide& side);
/// What limits the result.
QStringList profileNotes(const ProfileDiff& diff);
/// The operator, the kernels' family or the idle GPU.
QString causeTitle(const ProfileCause& cause);
/// "3 kernels were replaced by unaligned ones; a dimension went from 32000 to 32001"
QString causeText(const ProfileCause& cause, bool isOfCpu);

QStringList profileLines(const ProfileDiff& diff);
QStringList profileLines(const ProfileSide& side);
nlohmann::ordered_json profileJson(const ProfileDiff& diff);
nlohmann::ordered_json profileJson(const ProfileSide& side);

enum class ProfileRoom { Narrow, Wide };
/// Adds nothing unless the finding has traces of both sides.
void addProfileCauses(doc::Document& out, const History& history, const Finding& finding, ProfileRoom room);

} // namespace nightjar
