#include "runner/cli/commands.h"
#include "runner/protocol/json.h"
#include "runner/supervisor/console.h"
#include "runner/workloads/catalog.h"

#include <fmt/core.h>

namespace nightjar::runner {

ExitCode list_command(const Options& options) {
    Json cells = Json::array();
    std::string table = fmt::format("{:<42}{}", "CELL", "RANKS");
    for (const Cell& cell : all_cells()) {
        cells.push_back({{"cell", cell.id()}, {"ranks", cell.ranks}});
        table += fmt::format("\n{:<42}{:>5}", cell.id(), cell.ranks);
    }
    print_line(options.json ? json_text(cells) : table);
    return ExitCode::fine;
}

} // namespace nightjar::runner
