#pragma once

#include "runner/report/run_result.h"

#include <cstddef>

namespace nightjar::runner {

/// Tells of a run as it goes: sentences on stderr and, on request, JSON lines on stdout.
class Narrator {
public:
    Narrator(bool json_lines, std::size_t cell_count)
        : m_json_lines(json_lines), m_total(static_cast<int>(cell_count) * units_per_cell) {}

    void run_started(const ChosenBackend& chosen, const Job& job) const;
    void progressed(const Cell& cell, const Progress& progress);
    static void trial_finished(const Cell& cell, const Trial& trial);
    void cell_finished(const CellResult& result);

private:
    static constexpr int units_per_cell = 100;

    void emit_progress(const Cell& cell, std::string_view stage) const;

    bool m_json_lines;
    int m_total;
    int m_done = 0;
    int m_finished_cells = 0;
};

} // namespace nightjar::runner
