#include "app/cli/command.h"
#include "app/cli/output.h"
#include "models/report/suggested_bounds.h"

namespace nightjar::cli {
namespace {

class BoundsCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("--lane", m_lane, "The lane; by default the gate, else the only one");
        arguments.text("-o,--output", m_output, "Write to this file");
    }

    ExitCode run(const Context& context) override {
        if (context.json)
            throw InputError("bounds writes YAML, in the format of the nightly's regression_baselines.yaml");
        writeOutput(m_output, suggestedBaselines(*loadAnalysis(context.databasePath), m_lane));
        return ExitCode::Fine;
    }

private:
    QString m_lane;
    QString m_output;
};

} // namespace

std::unique_ptr<Command> makeBoundsCommand() {
    return std::make_unique<BoundsCommand>();
}

} // namespace nightjar::cli
