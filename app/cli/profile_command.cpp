// Why it is slower.
#include "app/cli/command.h"
#include "app/cli/experiment_commands.h"
#include "app/cli/output.h"
#include "models/analysis/catalog.h"
#include "models/analysis/profiles/stored_profiles.h"
#include "models/analysis/selector.h"
#include "models/experiments/bisection/commits.h"
#include "models/experiments/profiling/capture.h"
#include "models/ingest/traces/trace_files.h"
#include "models/ingest/traces/trace_import.h"
#include "models/readers/json/json.h"
#include "models/report/profile_report.h"
#include "models/store/history_loader.h"

#include <QFileInfo>
#include <QRegularExpression>

namespace nightjar::cli {
namespace {

/// Also where there is no such file, so that the message is about that and not about selectors.
bool namesTraceFile(const QString& name) {
    static const QRegularExpression likePath(R"(^[./]|^-$|\.(json|gz|csv|txt|db)$)");
    return QFileInfo::exists(name) || likePath.match(name).hasMatch();
}

void printProfile(const Context& context, const auto& profile) {
    if (context.json)
        return printJson(profileJson(profile));
    for (const QString& line : profileLines(profile))
        printLine(line);
}

class ProfileCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.texts("SIDE", m_sides,
                        "The sides before and after. Each is a trace, a folder of ranks or a build. Give one to list "
                        "its kernels, or the id of a finding or an experiment for both");
        arguments.text("--cell", m_cell, "The cell to use, if a build has traces of several cells");
        arguments.text("--lane", m_lane, "The lane to use for builds that are not given as LANE:BUILD");
        arguments.text("--attach", m_attachTo, "Store the trace with this build");
        arguments.flag("--capture", m_captures, "Run both sides under a profiler first");
        arguments.text("--trace", m_capture.trace,
                       "The file or folder that the command writes its trace to. A PyTorch program needs none");
        arguments.text("--repo", m_repository, "The git checkout, which is only read; by default the current folder");
        arguments.text("--good", m_capture.before, "The commit to capture first");
        arguments.text("--bad", m_capture.after, "The commit to capture second");
        arguments.text("--setup", m_setup, "Shell text that builds the code first");
    }

    ExitCode run(const Context& context) override {
        if (!m_captures && !(m_capture.trace + m_repository + m_capture.before + m_capture.after + m_setup).isEmpty())
            throw InputError("--trace, --repo, --good, --bad and --setup go with --capture");
        if (!m_captures)
            m_sides << context.program;
        if (m_sides.size() > (m_captures || !m_attachTo.isEmpty() ? 1 : 2) || (m_sides.isEmpty() && !m_captures))
            throw InputError("profile takes one or two sides; with --capture or --attach, one");
        const std::vector<Profile> profiles = m_captures ? capture(context) : named(context);
        if (!m_attachTo.isEmpty())
            attach(context, profiles);
        if (profiles.size() == 1) {
            printProfile(context, describeProfile(profiles.front()));
            return ExitCode::Fine;
        }
        const ProfileDiff diff = compareProfiles(profiles.front(), profiles.back());
        printProfile(context, diff);
        return diff.judgement == Judgement::Worse ? ExitCode::FoundFailure : ExitCode::Fine;
    }

private:
    std::vector<Profile> named(const Context& context) const {
        QStringList selectors = m_sides;
        selectors.removeIf(namesTraceFile);
        if (selectors.isEmpty())
            return readProfiles(m_sides);
        if (m_sides.size() == 1) {
            if (auto profiles = ofFindingOrExperiment(context))
                return std::move(*profiles);
        }
        const HistoryPtr history = loadHistory(context.databasePath);
        if (history->builds.empty())
            throw InputError(selectors.first() +
                             ": no such file or folder, and there are no builds that it could name");
        std::vector<Profile> profiles = selectProfiles(*history, selectors, m_lane, m_cell);
        for (qsizetype side = 0; side < m_sides.size(); ++side) {
            if (namesTraceFile(m_sides[side]))
                profiles.insert(profiles.begin() + side, readProfile(m_sides[side]));
        }
        return profiles;
    }

    std::optional<std::vector<Profile>> ofFindingOrExperiment(const Context& context) const {
        const QString& name = m_sides.first();
        std::vector<Profile> profiles;
        if (looksLikeFindingId(name)) {
            const AnalysisPtr analysis = loadAnalysis(context.databasePath);
            const History& history = *analysis->history;
            const Finding& finding = requireFinding(*analysis, name);
            const QString cell = m_cell.isEmpty() ? m_cell : resolveCell(cellsOf(history.inLane(finding.lane)), m_cell);
            profiles = profilesOfFinding(history, finding, profileScopeOf(history, finding, cell));
        } else if (const auto request = captureRequestFor(context.databasePath, name)) {
            profiles = capturedProfiles(*loadHistory(context.databasePath),
                                        [&](const QString& subject) { return subject == request->subject; });
        } else {
            return std::nullopt;
        }
        if (profiles.empty())
            throw InputError(name + " has no traces of both sides; 'nightjar profile " + name +
                             " --capture' makes them");
        return profiles;
    }

    CaptureRequest requestOfSubject(const Context& context) const {
        if (m_sides.isEmpty()) {
            if (m_capture.before.isEmpty() || m_capture.after.isEmpty())
                throw InputError("--capture takes a finding, an experiment, or two commits as --good and --bad");
            return m_capture;
        }
        if (!m_capture.before.isEmpty() || !m_capture.after.isEmpty())
            throw InputError("a finding or an experiment has its own commits, so --good and --bad do not go with it");
        if (looksLikeFindingId(m_sides.first())) {
            const AnalysisPtr analysis = loadAnalysis(context.databasePath);
            return captureRequestFor(context.databasePath, analysis->history,
                                     requireFinding(*analysis, m_sides.first()));
        }
        if (const auto request = captureRequestFor(context.databasePath, m_sides.first()))
            return *request;
        throw InputError("there is no finding or experiment '" + m_sides.first() + "'");
    }

    std::vector<Profile> capture(const Context& context) const {
        CaptureRequest request = requestOfSubject(context);
        ProjectCommand& command = request.command;
        request.trace = m_capture.trace;
        command.words = context.program.isEmpty() ? command.words : context.program;
        command.setup = m_setup.isEmpty() ? command.setup : m_setup;
        command.target = m_repository.isEmpty() ? command.target : QString();
        Shell shell = terminalShell();
        try {
            const QString folder = m_repository.isEmpty() ? "." : m_repository;
            if ((!m_repository.isEmpty() || (command.repository.isEmpty() && !request.inEnvironments)) &&
                !locateIn(command, folder, shell))
                throw InputError("'" + folder + "' is in no git repository, or git is missing; name one with --repo");
            return captureProfiles(request, context.databasePath, shell);
        } catch (const Stopped&) {
            throw EnvironmentError("stopped. Nothing was stored.");
        }
    }

    void attach(const Context& context, const std::vector<Profile>& profiles) const {
        if (profiles.size() > 1)
            throw InputError("--attach takes one trace, or one folder of ranks");
        const HistoryPtr history = loadHistory(context.databasePath);
        const Build& build = *selectBuilds(*history, m_attachTo, m_lane).back();
        const bool isNew =
            attachToBuild(context.databasePath, build,
                          m_cell.isEmpty() ? QString() : resolveCell(cellsOf({&build}), m_cell), profiles.front());
        printMessage((isNew ? "Attached to " : "Already attached to ") + build.label() + '.');
    }

    QStringList m_sides;
    QString m_cell;
    QString m_lane;
    QString m_attachTo;
    bool m_captures = false;
    QString m_repository;
    QString m_setup;
    CaptureRequest m_capture;
};

} // namespace

void addProfileCommand(Commands& commands) {
    commands.add<ProfileCommand>("profile",
                                 "Say why one profiler trace is slower than another, and exit with 1 if it is");
}

} // namespace nightjar::cli
