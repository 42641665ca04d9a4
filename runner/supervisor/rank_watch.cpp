#include "runner/supervisor/rank_watch.h"

#include <fmt/format.h>

#include <charconv>
#include <map>

namespace nightjar::runner {
namespace {

std::optional<int> number_after(std::string_view line, std::string_view words) {
    const auto start = line.find(words);
    if (start == std::string_view::npos)
        return std::nullopt;
    const std::string_view rest = line.substr(start + words.size());
    int number = 0;
    const bool found = std::from_chars(rest.data(), rest.data() + rest.size(), number).ec == std::errc{};
    return found ? std::optional(number) : std::nullopt;
}

std::optional<int> rank_named_by_launcher(std::string_view line) {
    if (line.starts_with("srun: error: "))
        return number_after(line, ": task ");
    if (line.find("Process name: [") != std::string_view::npos) // "[[job,step],rank]", after an exit with a status.
        return number_after(line, "],");
    return number_after(line, " process rank ");
}

} // namespace

void RankWatch::hear(const Standstill& standstill, double now_sec) {
    if (standstill.rank >= 0 && standstill.rank < std::ssize(m_last_heard))
        m_last_heard[standstill.rank] = Heard{standstill.meetings, now_sec};
}

void RankWatch::overhear(std::string_view line) {
    if (const auto rank = rank_named_by_launcher(line); rank && !m_death)
        m_death = Failure{Fault::crash, fmt::format("The worker of rank {} died. The launcher says: {}", *rank, line)};
}

std::string RankWatch::explain_hang(double now_sec) const {
    constexpr double memory_sec = 4 * Standstill::interval_sec;
    std::vector<int> silent;
    std::map<std::int64_t, std::vector<int>> by_meetings;
    for (int rank = 0; rank < std::ssize(m_last_heard); ++rank) {
        if (const auto& heard = m_last_heard[rank]; heard && now_sec - heard->at_sec < memory_sec)
            by_meetings[heard->meetings].push_back(rank);
        else
            silent.push_back(rank);
    }
    if (by_meetings.empty())
        return "No rank was waiting for another, so the run may only need a longer --timeout.";
    if (!silent.empty())
        return fmt::format("The others were waiting, and rank {} did not answer.", fmt::join(silent, " and rank "));
    if (by_meetings.size() == 1)
        return "All ranks stood at the same point, in or after one collective.";
    return fmt::format("The others were waiting in a collective that rank {} never reached.",
                       fmt::join(by_meetings.begin()->second, " and rank "));
}

} // namespace nightjar::runner
