#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/experiments/child_process.h"
#include "models/experiments/environment.h"
#include "models/readers/json/json.h"

#include <QProcess>

namespace nightjar::cli {
namespace {

class TargetCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.choice("ACTION", m_action, {"list", "add", "remove"}, "Adding a name again replaces it");
        arguments.text("NAME", m_target.name, "The target's name");
        arguments.text("--checkout", m_target.checkout, "AORTA's checkout on the target");
        arguments.text("--prefix", m_prefix,
                       "What runs a command there, such as 'ssh host', 'docker exec -i box' or 'srun'");
        arguments.text("--programs", m_target.programs,
                       "The folder of aorta and torchrun, if it is not on the PATH there");
        arguments.flag("--nightly-hardware", m_target.isNightlyHardware,
                       "It has the nightly's hardware, so its bounds may apply");
    }

    ExitCode run(const Context& context) override {
        if (m_action != "list" && m_target.name.isEmpty())
            throw InputError("name the target");
        m_target.prefix = QProcess::splitCommand(m_prefix);
        if (m_action == "add")
            saveTarget(m_target);
        else if (m_action == "remove")
            removeTarget(m_target.name);

        Json list = Json::array();
        QList<QStringList> rows;
        for (const Target& target : loadTargets()) {
            list.push_back({{"name", target.name},
                            {"checkout", target.checkout},
                            {"prefix", target.prefix},
                            {"programs", target.programs},
                            {"nightly_hardware", target.isNightlyHardware}});
            rows.push_back({target.name, target.checkout, shellText(target.prefix), target.programs,
                            target.isNightlyHardware ? "yes" : "no"});
        }
        if (context.json)
            printJson(list);
        else
            printTable({"name", "checkout", "prefix", "programs", "nightly's hardware"}, rows);
        return ExitCode::Fine;
    }

private:
    QString m_action = "list";
    QString m_prefix;
    Target m_target;
};

} // namespace

std::unique_ptr<Command> makeTargetCommand() {
    return std::make_unique<TargetCommand>();
}

} // namespace nightjar::cli
