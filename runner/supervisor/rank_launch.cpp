#include "runner/supervisor/rank_launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <map>
#include <stdexcept>

namespace nightjar::runner {
namespace {

bool gives_rank_count(std::string_view word) {
    const std::string_view option = word.substr(0, word.find('='));
    const bool joined =
        word.size() > 2 && word.starts_with("-n") && word.find_first_not_of("0123456789", 2) == std::string_view::npos;
    return joined || option == "-n" || option == "--n" || option == "-np" || option == "--np" || option == "--ntasks";
}

} // namespace

std::vector<std::string> split_words(std::string_view text) {
    std::vector<std::string> words;
    bool in_word = false;
    char quote = 0;
    for (const char letter : text) {
        if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
            in_word = false;
            continue;
        }
        if (!in_word)
            words.emplace_back();
        in_word = true;
        if (quote == 0 && (letter == '"' || letter == '\''))
            quote = letter;
        else if (letter == quote)
            quote = 0;
        else
            words.back().push_back(letter);
    }
    if (quote != 0)
        throw std::invalid_argument("a quote is left open");
    return words;
}

RankLaunch::RankLaunch(std::vector<std::string> launcher, int ranks)
    : m_command{.words = std::move(launcher), .is_launcher = true} {
    if (m_command.words.empty())
        use_local_mpirun();
    if (std::ranges::none_of(m_command.words, gives_rank_count)) // mpirun and srun spell it alike.
        m_command.words.insert(m_command.words.end(), {"-n", std::to_string(ranks)});
}

void RankLaunch::use_local_mpirun() {
    // Launches that share a folder can remove it under each other, and a killed one leaves its files behind.
    std::string folder = std::filesystem::temp_directory_path() / "nightjar-mpi-XXXXXX";
    if (::mkdtemp(folder.data()) == nullptr)
        throw std::system_error(errno, std::generic_category(), "cannot make a folder for mpirun");
    m_folder = folder;
    m_command.words = {"mpirun", "--oversubscribe", "--bind-to", "none"};
    m_command.default_variables = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        // Shared memory and loopback only: looking for networks and batch systems is slow, and one machine needs none.
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"OMPI_MCA_ras", "^slurm,gridengine,tm,lsf"},
        {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"}, // Containers forbid the others.
        {"OMPI_MCA_mpi_yield_when_idle", "1"},                // There may be more ranks than cores.
        {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
        {"OMPI_MCA_orte_tmpdir_base", folder},
        {"OMPI_MCA_btl_vader_backing_directory", folder}};
}

RankLaunch::~RankLaunch() {
    if (std::error_code ignored; !m_folder.empty())
        std::filesystem::remove_all(m_folder, ignored);
}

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

void RankWatch::hear(const Stall& stall, double now_sec) {
    if (stall.rank >= 0 && stall.rank < std::ssize(m_last_heard))
        m_last_heard[stall.rank] = Heard{stall.collectives, now_sec};
}

void RankWatch::overhear(std::string_view line) {
    if (const auto rank = rank_named_by_launcher(line); rank && !m_death)
        m_death = Failure{Fault::crash, fmt::format("The worker of rank {} died. The launcher says: {}", *rank, line)};
}

std::string RankWatch::explain_hang(double now_sec) const {
    constexpr double memory_sec = 4 * Stall::interval_sec;
    std::vector<int> silent;
    std::map<std::int64_t, std::vector<int>> by_count;
    for (int rank = 0; rank < std::ssize(m_last_heard); ++rank) {
        if (const auto& heard = m_last_heard[rank]; heard && now_sec - heard->at_sec < memory_sec)
            by_count[heard->collectives].push_back(rank);
        else
            silent.push_back(rank);
    }
    if (by_count.empty())
        return "No rank was waiting for another, so the run may only need a longer --timeout.";
    if (!silent.empty())
        return fmt::format("The others were waiting, and rank {} did not answer.", fmt::join(silent, " and rank "));
    if (by_count.size() == 1)
        return "All ranks stood at the same point, in or after one collective.";
    return fmt::format("The others were waiting in a collective that rank {} never reached.",
                       fmt::join(by_count.begin()->second, " and rank "));
}

} // namespace nightjar::runner
