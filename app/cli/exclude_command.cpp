#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "models/analysis/catalog.h"
#include "models/analysis/selector.h"
#include "models/store/annotation_store.h"
#include "models/store/history_loader.h"

#include <algorithm>

namespace nightjar::cli {
namespace {

class ExcludeCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("BUILD", m_build, "A selector that names one build");
        arguments.text("CELL", m_cell, "Only this cell of it");
        arguments.text("METRIC", m_metric, "Only this metric of that cell");
        arguments.text("--reason", m_reason, "Why; required unless --revert is given");
        arguments.text("--lane", m_lane, "The lane, unless the selector starts with one");
        arguments.flag("--revert", m_revert, "Include it again");
    }

    ExitCode run(const Context& context) override {
        const HistoryPtr history = loadHistory(context.databasePath);
        const BuildList builds = selectBuilds(*history, m_build, m_lane);
        if (builds.size() > 1)
            throw InputError("'" + m_build + "' names several builds; give a date");
        const QString cell = m_cell.isEmpty() ? QString() : resolveCell(cellsOf(builds), m_cell);
        if (!m_metric.isEmpty() && !metricsOf(builds, {cell}).contains(m_metric))
            throw InputError(cell + " has no metric '" + m_metric + "' in that build");

        const ExclusionEdit edit{
            {builds.front()->lane, builds.front()->generatedAt, cell, m_metric, m_reason.trimmed()}, !m_revert};
        const auto isSame = [&](const Exclusion& other) { return other.hasSameTarget(edit.exclusion); };
        if (m_revert && std::ranges::none_of(history->annotations.exclusions, isSame))
            throw InputError(edit.exclusion.targetText() + " is not excluded");
        if (!m_revert && edit.exclusion.reason.isEmpty())
            throw InputError("say why with --reason, so that the next person knows");
        storeEdit(context.databasePath, edit);
        printDone(context, editText(edit));
        return ExitCode::Fine;
    }

private:
    QString m_build;
    QString m_cell;
    QString m_metric;
    QString m_reason;
    QString m_lane;
    bool m_revert = false;
};

} // namespace

std::unique_ptr<Command> makeExcludeCommand() {
    return std::make_unique<ExcludeCommand>();
}

} // namespace nightjar::cli
