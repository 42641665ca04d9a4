#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/readers/json/json.h"
#include "models/store/backup.h"

#include <QDir>

namespace nightjar::cli {
namespace {

class BackupCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("FILE", m_target, "A file, or a folder to put a dated one in; by default the database's folder");
        arguments.text("-o,--output", m_target, "The same");
        arguments.flag("--force", m_replace, "Replace the file if it exists");
    }

    ExitCode run(const Context& context) override {
        QString target = m_target.isEmpty() ? QFileInfo(context.databasePath).absolutePath() : m_target;
        if (QFileInfo(target).isDir())
            target = QDir(target).filePath(suggestedBackupName(context.databasePath));
        backUp(context.databasePath, target, m_replace);
        if (context.json)
            printJson({{"path", QFileInfo(target).absoluteFilePath()}});
        else
            printLine("Backed up to " + target + ". Open it with --db.");
        return ExitCode::Fine;
    }

private:
    QString m_target;
    bool m_replace = false;
};

} // namespace

std::unique_ptr<Command> makeBackupCommand() {
    return std::make_unique<BackupCommand>();
}

} // namespace nightjar::cli
