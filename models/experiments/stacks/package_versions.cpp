#include "models/experiments/stacks/package_versions.h"

#include "models/core/wording.h"
#include "models/experiments/aorta.h"
#include "models/experiments/aorta_execution.h"
#include "models/experiments/bisection/bisector.h"
#include "models/experiments/bisection/commits.h"
#include "models/experiments/stacks/stack_experiment.h"
#include "models/readers/aorta/conventions.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"

#include <QDir>
#include <QElapsedTimer>
#include <QEventLoop>
#include <QRegularExpression>

#include <algorithm>
#include <bit>

namespace nightjar {
namespace {

/// A line of a .pth file, which the environment's Python runs as it starts.
constexpr const char* useMarker =
    "import os; p = os.environ.get('NIGHTJAR_MARK_USE'); p and not os.path.exists(p) and open(p, 'a').close()\n";

void markUsesOf(const QString& environment) {
    for (const QFileInfo& python : QDir(environment + "/lib").entryInfoList({"py*"}, QDir::Dirs)) {
        QFile file(python.filePath() + "/site-packages/nightjar.pth");
        if (file.size() == 0 && (!file.open(QIODevice::WriteOnly) || file.write(useMarker) < 0 || !file.flush()))
            throw EnvironmentError(file.fileName() + ": " + file.errorString());
    }
}

/// Packages such as cmake bring programs that need no Python.
bool runsNativeProgramOf(const QString& environment, const QStringList& words) {
    const QFileInfoList programs =
        QDir(environment + "/bin").entryInfoList(QDir::Files | QDir::Executable | QDir::NoSymLinks);
    return std::ranges::any_of(programs, [&](const QFileInfo& program) {
        QFile file(program.filePath());
        return words.join(' ').contains(program.fileName()) && file.open(QIODevice::ReadOnly) && file.read(2) != "#!";
    });
}

/// A full path to a Python, or to a program of a virtual environment, would run the same version every time.
QString programOnPath(const QString& program, const QString& folder) {
    static const QRegularExpression interpreter(R"((^|/)python[\d.]*$)");
    if (program.contains(interpreter))
        return "python";
    const QFileInfo file(QDir(folder), program);
    return program.contains('/') && QFile::exists(file.path() + "/../pyvenv.cfg") ? file.fileName() : program;
}

class PackageVersions : public Candidates {
public:
    explicit PackageVersions(ProjectCommand command) : m_command(std::move(command)), m_search(m_command.package) {}

    std::vector<Candidate> between(const QString& good, const QString& bad, Shell& shell) override {
        for (const QString& version : {good, bad}) {
            if (!isPlainVersion(version))
                throw InputError("'" + version + "' is no version of a Python package");
        }
        std::vector<Candidate> candidates;
        for (const QString& version :
             builder(shell).uv().versionsBetween(m_search.name, good, bad, m_search.index, shell))
            candidates.push_back({version, m_search.name + "==" + version});
        return candidates;
    }

    void prepare(const Candidate& candidate, const QString& folder, Shell& shell) override {
        // A set-up may well install into it, and a folder's contents change with no new version.
        const EnvironmentSpec& spec = specOf(candidate, shell);
        if (!m_command.setup.isEmpty() ||
            (m_search.aortaCell.isEmpty() && spec.requirements.lines.join(' ').contains("file:")))
            builder(shell).buildAt(spec, ownEnvironmentIn(folder), shell);
        else
            cached(candidate, shell);
        if (m_search.commit.isEmpty())
            return;
        ProjectCommand command = m_command;
        if (!command.setup.isEmpty())
            command.setup.prepend("export " + shellText(assignmentsFor(ownEnvironmentIn(folder))) + '\n');
        QDir().mkpath(workTreeOfVersion(folder));
        Commits(command).prepare({m_search.commit}, workTreeOfVersion(folder), shell);
    }

    CommandRun run(const Candidate& candidate, const QString& folder, std::chrono::duration<double> limit,
                   Shell& shell) override {
        const LeasedEnvironment environment = QFile::exists(ownEnvironmentIn(folder))
                                                  ? LeasedEnvironment{{{}, ownEnvironmentIn(folder)}}
                                                  : cached(candidate, shell);
        if (!m_search.aortaCell.isEmpty())
            return runAorta(environment, folder, limit, shell);

        const QString mark = folder + "/used";
        const QString place = QDir::cleanPath(QDir(m_command.repository).filePath(m_command.folder));
        QFile::remove(mark);
        markUsesOf(environment.folder);
        ProjectCommand command = m_command;
        command.words.first() = programOnPath(command.words.first(), place);
        command.words = QStringList{"env", "-uPYTHONHOME", "NIGHTJAR_MARK_USE=" + mark} +
                        assignmentsFor(environment.folder) + command.words;
        CommandRun run =
            m_search.commit.isEmpty()
                ? runAndRead(shell, {command.words, limit, command.withProfiler({}), place}, command.output)
                : Commits(command).run({m_search.commit}, workTreeOfVersion(folder), limit, shell);
        // Otherwise every version would give the same, and that would pass for an answer.
        const bool mayUseItOtherwise = !m_command.setup.isEmpty() ||
                                       m_command.words.join(' ').contains("VIRTUAL_ENV") ||
                                       runsNativeProgramOf(environment.folder, m_command.words);
        if (!QFile::exists(mark) && !mayUseItOtherwise && run.program.accident().isEmpty() &&
            run.program.exit.code != cannotBeTested)
            throw InputError("the command never started the Python that has " + candidate.title +
                             ". Let it call 'python' from the PATH, and add the programs that it needs with --with");
        return run;
    }

    /// Gives the size of those that `files` lacked. There are none for a version that is at hand or cannot be built.
    qint64 addDownloadsOf(const Candidate& candidate, QMap<QString, qint64>& files, Shell& shell) {
        try {
            const EnvironmentSpec& spec = specOf(candidate, shell);
            const auto own = builder(shell).has(spec) ? QMap<QString, qint64>()
                                                      : builder(shell).uv().filesOf(spec.requirements, shell);
            qint64 added = 0;
            for (const auto& [name, bytes] : own.asKeyValueRange()) {
                if (!files.contains(name))
                    added += bytes == 0 && name.startsWith("torch-") ? usualTorchBytes : bytes;
            }
            files.insert(own);
            return added;
        } catch (const Unbuildable&) {
            return 0;
        }
    }

private:
    static constexpr int cannotBeTested = 125;

    static QString ownEnvironmentIn(const QString& folder) { return folder + "/environment"; }
    static QStringList assignmentsFor(const QString& environment) {
        return {"VIRTUAL_ENV=" + environment, "PATH=" + environment + "/bin:" + qEnvironmentVariable("PATH")};
    }

    const EnvironmentBuilder& builder(Shell& shell) { return m_builder ? *m_builder : m_builder.emplace(shell); }

    /// With every package pinned, so that an environment from an earlier day is used only if it is what today's would
    /// be. Else a package beside the one that is searched could differ between two candidates, and be the real cause.
    const EnvironmentSpec& specOf(const Candidate& candidate, Shell& shell) {
        if (m_specs.contains(candidate.id))
            return m_specs[candidate.id];
        // A resumed experiment has its candidates from the database.
        if (!isPlainVersion(candidate.id))
            throw Unbuildable("it is no version");
        Requirements requirements{QStringList{m_search.name + "==" + candidate.id} + m_search.with, m_search.index};
        if (!m_command.setup.isEmpty())
            requirements.lines << "pip"; // or the set-up would find the user's own, and change their environment
        // A version such as 2.10.0+cu128 has chosen its build already.
        if (requirements.lines.join(' ').contains("torch") && releaseOf(candidate.id) == candidate.id)
            requirements.torchBackend = Machine::here().torchBackend();
        try {
            requirements.lines = builder(shell).uv().resolve(requirements, shell);
        } catch (const Unbuildable&) {
            requireStillListed(candidate, shell);
            throw;
        }
        return m_specs[candidate.id] = {listed(QStringList{m_search.name + ' ' + candidate.id} + m_search.with),
                                        requirements, m_search.aortaCell.isEmpty() ? QString() : aortaPackage};
    }

    /// An index that has lost its contents answers as if nothing could be installed.
    void requireStillListed(const Candidate& candidate, Shell& shell) {
        try {
            builder(shell).uv().resolveAlone(m_search.name, m_search.index, shell);
        } catch (const Unbuildable&) {
            throw EnvironmentError("the package index no longer lists " + m_search.name + ", so " + candidate.id +
                                   " could not be fetched");
        }
    }

    LeasedEnvironment cached(const Candidate& candidate, Shell& shell) {
        return builder(shell).obtain(specOf(candidate, shell), shell);
    }

    CommandRun runAorta(const CachedEnvironment& environment, const QString& folder,
                        std::chrono::duration<double> limit, Shell& shell) {
        if (!m_devices.contains(environment.id))
            m_devices[environment.id] = TorchDevice::of(environment.folder, m_search.aortaCell, Machine::here(), shell);
        const TorchDevice device = m_devices[environment.id];
        if (const auto other =
                std::ranges::find_if(m_devices, [&](const auto& one) { return one.name != device.name; });
            other != m_devices.end())
            throw Unbuildable("it would run on " + device.name + ", and another version on " + other->name);
        const AortaCall call{m_search.aortaCell, m_search.aortaRecipe, device.ranksFor(m_search.ranks), std::nullopt,
                             limit.count() > 0 ? limit.count() : nightlysSecondsFor(m_search.aortaCell)};
        Environment place = aortaIn(environment, device);
        place.variables = m_command.withProfiler(place.variables);
        const std::unique_ptr<Execution> execution = prepareAorta(call, place, reportIn(folder));
        Ending ending{RunRecord::State::Cancelled};
        QEventLoop loop;
        QTimer poll;
        QObject::connect(execution.get(), &Execution::ended, &loop, [&](const Ending& end) {
            ending = end;
            loop.quit();
        });
        QObject::connect(&poll, &QTimer::timeout, &loop, [&] {
            if (shell.mustStop())
                execution->cancel();
        });
        poll.start(std::chrono::milliseconds(50));
        QElapsedTimer clock;
        clock.start();
        execution->start();
        loop.exec(QEventLoop::ExcludeUserInputEvents);
        if (ending.state == RunRecord::State::Cancelled)
            throw Stopped();
        if (ending.isMachinesFault)
            throw EnvironmentError(ending.problem.chopped(1));
        QFile report(reportIn(folder));
        if (ending.state != RunRecord::State::Finished || !report.open(QIODevice::ReadOnly))
            throw Unbuildable(ending.problem);
        return {{.seconds = static_cast<double>(clock.elapsed()) / 1000},
                readNightlyReport(parseJson({report.readAll().toStdString(), {}})).build};
    }

    ProjectCommand m_command;
    const PackageSearch& m_search;
    std::optional<EnvironmentBuilder> m_builder;
    QMap<QString, EnvironmentSpec> m_specs;
    QMap<QString, TorchDevice> m_devices;
};

/// uv runs in a folder of its own, so the paths among them are made whole.
void settlePaths(PackageSearch& search) {
    if (!search.index.isEmpty() && !search.index.contains("://")) {
        if (!QDir(search.index).exists())
            throw InputError("the index '" + search.index + "' is neither a URL nor a folder");
        search.index = QDir(search.index).absolutePath();
    }
    for (QString& requirement : search.with) {
        if ((requirement.startsWith('.') || requirement.contains('/') || requirement.endsWith(".whl")) &&
            QFile::exists(requirement))
            requirement = QFileInfo(requirement).absoluteFilePath();
    }
}

QString onlyPackageChangedIn(const Finding& finding) {
    QStringList changed = packagesChangedIn(finding);
    // torch names the triton that it needs.
    if (changed.contains("torch"))
        changed.removeAll("triton");
    if (changed.size() != 1)
        throw InputError((changed.isEmpty() ? "no well-known package" : listed(changed)) +
                         " changed with this finding; name the one to search with --package");
    return changed.first();
}

/// The first bad build's other packages. One that changed too is left to follow the package that is searched.
QStringList packagesBeside(const QString& searched, const Finding& finding) {
    const QStringList changed = packagesChangedIn(finding);
    QStringList requirements;
    for (const QString& name : wellKnownPackages()) {
        const QString version = releaseOf(finding.episode.firstSeen->properties.value(name));
        if (name != searched && name != "triton" && isPlainVersion(version))
            requirements << (changed.contains(name) && searched == "torch" ? name : name + "==" + version);
    }
    return requirements;
}

} // namespace

std::unique_ptr<Candidates> packageVersions(const ProjectCommand& command) {
    const PackageSearch& search = command.package;
    if (!isPackageName(search.name))
        throw InputError("'" + search.name + "' is no package's name");
    for (const QString& requirement : search.with) {
        if (requirement.trimmed().isEmpty() || requirement.trimmed().startsWith('-') || requirement.contains('\n'))
            throw InputError("--with takes one requirement, such as 'numpy<2'");
    }
    if (const QStringList given = search.with + QStringList{search.index}; withoutSecrets(given) != given)
        throw InputError("an address holds a secret, which would have to be saved; put it in ~/.netrc instead");
    if (!command.target.isEmpty())
        throw InputError("a package's versions are tried on this machine, and not on a target");
    if (!search.commit.isEmpty() && !QDir(command.repository).exists())
        throw InputError("the command's git repository is not at hand; name it with --repo");
    return std::make_unique<PackageVersions>(command);
}

const QStringList& wellKnownPackages() {
    static const QStringList names{"torch",        "triton", "jax",    "tensorflow", "numpy",
                                   "transformers", "vllm",   "sglang", "deepspeed",  "flash-attn"};
    return names;
}

QStringList packagesChangedIn(const Finding& finding) {
    QStringList changed;
    if (finding.items.empty() || finding.episode.lastGood == nullptr)
        return changed;
    for (const PropertyChange& change :
         propertyChanges(finding.episode.lastGood->properties, finding.episode.firstSeen->properties)) {
        if (wellKnownPackages().contains(change.key) && releaseOf(change.before) != releaseOf(change.after))
            changed << change.key;
    }
    return changed;
}

bool onlyPackagesChangedIn(const Finding& finding) {
    if (packagesChangedIn(finding).isEmpty())
        return false;
    const QString& good = finding.episode.lastGood->commit.id;
    const QString& bad = finding.episode.firstSeen->commit.id;
    return good == bad || !isCommitId(good) || !isCommitId(bad);
}

bool isRunByAorta(const Finding& finding) {
    return !finding.items.empty() && !finding.episode.firstSeen->local && isAortaBuild(*finding.episode.firstSeen);
}

Bisection planVersionBisection(BisectionRequest request, Shell& shell) {
    ProjectCommand& command = request.command;
    settlePaths(command.package);
    // A set-up builds against one version, so each needs a tree of its own.
    if (!command.setup.isEmpty() && command.package.commit.isEmpty()) {
        command.package.commit = command.repository.isEmpty() ? QString() : headOf(command.repository, shell).id;
        if (command.package.commit.isEmpty())
            throw InputError("a set-up runs in a work tree for each version, so it needs a git repository");
    }
    Bisection bisection = planBisection(std::move(request), shell);
    bisection.request.repositoryUrl.clear();
    return bisection;
}

Bisection planVersionBisection(const History& history, const Finding& finding, BisectionRequest request, Shell& shell) {
    if (finding.items.empty() || finding.episode.lastGood == nullptr)
        throw InputError("this finding has no result with a good build before it");
    const Build& bad = *finding.episode.firstSeen;
    ProjectCommand& command = request.command;
    PackageSearch& search = command.package;
    settlePaths(search);
    search.name = search.name.isEmpty() ? onlyPackageChangedIn(finding) : search.name;
    for (const auto& [end, build] : {std::pair{&request.good, finding.episode.lastGood}, {&request.bad, &bad}}) {
        *end = end->isEmpty() ? releaseOf(build->properties.value(search.name.toLower())) : *end;
        if (end->isEmpty())
            throw InputError("the builds state no version of " + search.name + "; name the ends with --good and --bad");
    }
    Finding searched = finding;
    if (command.words.isEmpty() && isRunByAorta(finding)) {
        const Observation observed = planStacks(finding).observed;
        const Result& row = *bad.find(observed.cell);
        if (Machine::here().gpu == Machine::Gpu::None && gpusNeededBy(row.cell) > 0)
            throw EnvironmentError(entryOf(row.cell) + " needs a GPU, and this machine has none");
        std::erase_if(searched.items, [&](const FindingItem& item) {
            return item.cell != row.cell || (!item.metric.isEmpty() && item.metric != observed.symptom.metric);
        });
        searched.items = searched.items.empty() ? std::vector{FindingItem{.cell = row.cell, .episode = finding.episode}}
                                                : searched.items;
        search.with << packagesBeside(search.name, finding) << aortaRequirement(bad) << "numpy";
        search.aortaCell = row.cell;
        search.aortaRecipe = row.recipe;
        search.ranks = ranksOf(row);
        command.words = {"aorta", "sweep", "run", "--recipe", row.recipe};
    } else {
        search.with = search.with.isEmpty() ? packagesBeside(search.name, finding) : search.with;
        if (!command.repository.isEmpty())
            search.commit = Commits(command).named(isCommitId(bad.commit.id) ? bad.commit.id : "HEAD", shell).id;
        else if (!command.setup.isEmpty())
            throw InputError("a set-up runs in a work tree for each version, so it needs a git repository");
    }
    Bisection bisection = planBisection(history, searched, std::move(request), shell);
    bisection.request.repositoryUrl.clear();
    return bisection;
}

QString largeDownloadOf(const Bisection& bisection, Shell& shell) {
    constexpr qint64 worthAsking = 500'000'000;
    const std::vector<Candidate>& candidates = bisection.stages.front().candidates;
    const auto further = static_cast<qint64>(std::bit_width(candidates.size() - 2));
    PackageVersions versions(bisection.request.command);
    QMap<QString, qint64> files;
    const qint64 ends = versions.addDownloadsOf(candidates.front(), files, shell) +
                        versions.addDownloadsOf(candidates.back(), files, shell);
    const qint64 bytes = ends + further * versions.addDownloadsOf(candidates[candidates.size() / 2], files, shell);
    return bytes < worthAsking ? QString()
                               : "It tries about " + QString::number(2 + further) + " of " +
                                     counted(std::ssize(candidates), "version") + ", and downloads roughly " +
                                     sizeText(bytes) + " for them.";
}

QStringList optionsOf(const PackageSearch& package) {
    QStringList words{"--package", package.name};
    for (const QString& requirement : package.aortaCell.isEmpty() ? package.with : QStringList())
        words << "--with" << requirement;
    if (!package.index.isEmpty())
        words << "--index" << package.index;
    return words;
}

} // namespace nightjar
