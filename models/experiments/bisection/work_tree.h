#pragma once

#include "models/experiments/bisection/candidates.h"

namespace nightjar {

/// With no hook, prompt or lock, so that it only reads a checkout of the user's.
Launch gitLaunch(const QString& repository, const QStringList& arguments);
/// What git prints; empty if it refuses.
QString askGit(Shell& shell, const QString& repository, const QStringList& arguments);

/// One commit in a private clone, which borrows the objects of the user's checkout. Whatever would lead the command
/// back into that checkout, and so make all commits look alike, is turned on the clone. All files are reached through
/// the shell, which may be a target's.
class WorkTree {
public:
    /// `checkout` is the repository on the shell's machine.
    WorkTree(ProjectCommand command, QString checkout, QString folder, Shell& shell);

    /// Checks it out, and runs the set-up. Throws Unbuildable and EnvironmentError.
    void build(const QString& commit);
    CommandRun run(std::chrono::duration<double> limit);

private:
    enum class Text { Setup, Command, Output };

    bool holds(const QStringList& condition) const;
    /// Paths are from the top of the checkout, and start with a slash.
    bool isInPythonEnvironment(const QString& path) const;
    bool staysInCheckout(const QString& path, Text kind) const;
    QString moved(const QString& text, Text kind) const;
    QString workingFolder() const;
    QString layerFolder() const { return m_folder + "/.git/python"; }
    QMap<QString, QString> searchPaths() const;
    void setUp();
    Launch launchOfCommand() const;

    ProjectCommand m_command;
    QString m_checkout;
    QString m_folder;
    Shell& m_shell;
    std::optional<Launch> m_launch;
};

} // namespace nightjar
