// The user's decisions, each of which can be undone.
#include "app/cli/command.h"
#include "app/cli/finding_output.h"
#include "models/analysis/catalog.h"
#include "models/analysis/findings/identity.h"
#include "models/analysis/findings/reopening.h"
#include "models/analysis/renames.h"
#include "models/analysis/selector.h"
#include "models/experiments/judge.h"
#include "models/store/annotation_store.h"
#include "models/store/history_loader.h"

#include <algorithm>

namespace nightjar::cli {
namespace {

class TriageCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("ID", m_id, "The finding's id, as 'nightjar findings' lists it");
        arguments.requiredText("STATE", m_state, "open, acknowledged, expected or fixed");
        arguments.optionalText("--note", m_note, "Replace the note");
        arguments.optionalText("--issue", m_issueUrl, "Replace the link to the issue");
        arguments.optionalText("--owner", m_owner, "Name the person who is looking into it");
    }

    ExitCode run(const Context& context) override {
        const auto state = fromName<TriageState>(m_state);
        if (!state)
            throw InputError("'" + m_state + "' is no state; use open, acknowledged, expected or fixed");
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        const Finding& finding = requireFinding(*analysis, m_id);
        const Triage triage{*state, m_note.value_or(finding.triage.note),
                            checkedIssueUrl(m_issueUrl.value_or(finding.triage.issueUrl)),
                            m_owner.value_or(finding.triage.owner).trimmed()};
        if (triage != finding.triage)
            storeEdit(context.databasePath, TriageEdit{finding.id, triage, scopeOf(*analysis, finding)},
                      finding.anchor());
        printEditedFinding(context, finding.id);
        return ExitCode::Fine;
    }

private:
    QString m_id;
    QString m_state;
    std::optional<QString> m_note;
    std::optional<QString> m_issueUrl;
    std::optional<QString> m_owner;
};

class SplitCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("ID", m_id, "The finding's id, as 'nightjar findings' lists it");
        arguments.requiredTexts("CELL", m_cells, "The cells that become a finding of their own");
    }

    ExitCode run(const Context& context) override {
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        const Finding& finding = requireFinding(*analysis, m_id);
        for (QString& cell : m_cells)
            cell = resolveCell(finding.cells(), cell);
        const FindingAnchor part = partAnchor(finding, m_cells, analysis->history->annotations);
        storeEdit(context.databasePath, SplitEdit{part.id, finding.triage, scopeOf(*analysis, finding)}, part);
        printEditedFinding(context, part.id);
        return ExitCode::Fine;
    }

private:
    QString m_id;
    QStringList m_cells;
};

class ExcludeCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("BUILD", m_build, "The build, named by a date, a time, a commit prefix or latest");
        arguments.text("CELL", m_cell, "Only this cell of it");
        arguments.text("METRIC", m_metric, "Only this metric of that cell");
        arguments.text("--reason", m_reason, "Why it is left out. This is required, except with --revert");
        arguments.text("--lane", m_lane, "The lane to use, unless the build is given as LANE:BUILD");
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

class DirectionCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("METRIC", m_metric, "A metric's name");
        arguments.requiredText("DIRECTION", m_direction,
                               "lower, higher, unchanged, zero, none, or auto to go by the name");
    }

    ExitCode run(const Context& context) override {
        const DirectionEdit edit{m_metric, fromName<Direction>(m_direction)};
        if (!edit.direction && m_direction != "auto")
            throw InputError("'" + m_direction + "' is no direction; use lower, higher, unchanged, zero, none or auto");
        const HistoryPtr history = loadHistory(context.databasePath);
        const BuildList builds = history->allBuilds();
        if (!metricsOf(builds, cellsOf(builds)).contains(m_metric))
            throw InputError("no build has a metric '" + m_metric + "'");
        storeEdit(context.databasePath, edit);
        printDone(context, editText(edit));
        return ExitCode::Fine;
    }

private:
    QString m_metric;
    QString m_direction;
};

class JoinCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("OLD", m_old, "A cell's old name, or a finding that offers to join cells");
        arguments.text("NEW", m_new, "Its new name");
    }

    ExitCode run(const Context& context) override {
        const AnalysisPtr analysis = loadAnalysis(context.databasePath);
        if (m_new.isEmpty() && !looksLikeFindingId(m_old))
            throw InputError("give the cell's new name too");
        const JoinEdit edit = m_new.isEmpty() ? likelyRenames(requireFinding(*analysis, m_old))
                                              : joinOf(*analysis->history, m_old, m_new);
        if (edit.renames.empty())
            throw InputError("no cell of " + m_old + " looks renamed; give a cell's old and new name");
        storeEdit(context.databasePath, edit);
        printDone(context, editText(edit));
        return ExitCode::Fine;
    }

private:
    QString m_old;
    QString m_new;
};

class DateCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("ARTIFACT", m_name, "Its id, as 'nightjar artifacts' lists it");
        arguments.requiredText("TIME", m_time, "A date, or a time in ISO 8601; UTC unless it has an offset");
    }

    ExitCode run(const Context& context) override {
        const auto time = parseTimestamp(m_time.contains(':') ? m_time : m_time + "T00:00:00");
        if (!time)
            throw InputError("'" + m_time + "' is no date; write it as 2026-09-02 or 2026-09-02T16:30:00");
        const DateEdit edit{loadHistory(context.databasePath)->requireArtifact(m_name).name, *time};
        storeEdit(context.databasePath, edit);
        printDone(context, editText(edit));
        return ExitCode::Fine;
    }

private:
    QString m_name;
    QString m_time;
};

class BaselineCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("CELL", m_cell,
                               "The cell's name, as entry::cell. The entry alone is enough if it has one cell");
        arguments.text("--build", m_build, "The local run to accept; by default the cell's newest");
    }

    ExitCode run(const Context& context) override {
        const HistoryPtr history = loadHistory(context.databasePath);
        BuildList runs =
            m_build.isEmpty() ? requireLane(*history, localLane) : selectBuilds(*history, m_build, localLane);
        const QString cell = resolveCell(cellsOf(runs), m_cell);
        std::erase_if(runs, [&](const Build* run) { return run->find(cell) == nullptr; });
        if (!canBeBaseline(*runs.back(), cell))
            throw InputError("only a local run that passed without an injected fault can be a baseline");
        const BaselineEdit edit{cell, runs.back()->generatedAt};
        storeEdit(context.databasePath, edit);
        printDone(context, editText(edit));
        return ExitCode::Fine;
    }

private:
    QString m_cell;
    QString m_build;
};

class UndoCommand : public Command {
public:
    void declare(Arguments&) override {}

    ExitCode run(const Context& context) override {
        const auto undone = undoLastEdit(context.databasePath);
        if (!undone)
            throw InputError("there is nothing to undo");
        printDone(context, "undoing " + editText(*undone));
        return ExitCode::Fine;
    }
};

} // namespace

void addEditCommands(Commands& commands) {
    commands.add<TriageCommand>("triage", "Set a finding's state, owner, note and issue link");
    commands.add<SplitCommand>("split", "Make some of a finding's cells a finding of their own");
    commands.add<ExcludeCommand>("exclude", "Leave a build, a cell or one value out of findings and comparisons");
    commands.add<DirectionCommand>("direction", "Say which way a metric is better");
    commands.add<JoinCommand>("join", "Give a renamed cell the history of its old name");
    commands.add<DateCommand>("date", "Set the date of a parity sweep or another artifact");
    commands.add<BaselineCommand>("baseline",
                                  "Accept a run on this machine as the one that later runs are compared with");
    commands.add<UndoCommand>("undo", "Take back the last edit, such as a triage or an exclusion");
}

} // namespace nightjar::cli
