#include "runner/cli/command.h"
#include "runner/diff/diagnosis_json.h"
#include "runner/diff/file_diff.h"
#include "runner/kernel_checks/framework/check_artifact.h"
#include "runner/protocol/json.h"
#include "runner/report/atomic_file.h"
#include "runner/supervisor/console.h"

#include <fmt/format.h>

#include <filesystem>

namespace nightjar::runner {
namespace {

void print_diagnosis(const Diagnosis& diagnosis) {
    const auto print_row = [](std::string_view label, const std::string& text) {
        print_line(fmt::format("{:<14}{}", label, text));
    };
    print_row("First", diagnosis.first);
    print_row("Second", diagnosis.second);
    print_row("Values", fmt::format("{} x {}, {}", diagnosis.rows, diagnosis.columns, label_of(diagnosis.dtype)));
    print_row("Differing", fmt::format("{} of {}", diagnosis.differing, diagnosis.total));
    if (!diagnosis.ulp_histogram.empty())
        print_row("Largest", fmt::format("{:.6g} absolute, {} ULP", diagnosis.max_abs, diagnosis.max_ulp));
    for (const UlpBin& bin : diagnosis.ulp_histogram) {
        const std::string range =
            bin.low == bin.high ? std::to_string(bin.low) : fmt::format("{}-{}", bin.low, bin.high);
        if (bin.count > 0)
            print_row("", fmt::format("{} by {} ULP", bin.count, range));
    }
    print_row("Pattern", diagnosis.pattern);
    print_line("");
    for (const std::string& step : diagnosis.evidence)
        print_line("- " + step);
    print_line(fmt::format("\nVerdict: {}. {}", name_of(diagnosis.verdict), diagnosis.reason));
}

CheckArtifact diff_artifact(const FileDiff& files, const Diagnosis& diagnosis) {
    Case comparison{.name = "first against second",
                    .subject = Subject::user,
                    .detail = diagnosis.reason,
                    .launch = {{"first", files.first}, {"second", files.second}},
                    .diagnosis_json = json_text(diagnosis)};
    CheckArtifact artifact{.check = "diff",
                           .device = "none (files)",
                           .judgement = {CheckVerdict::inconclusive, diagnosis.reason},
                           .covers = "This compares two saved tensors, and runs no kernel. A pass means that their "
                                     "bits are equal."};
    if (diagnosis.verdict == DiffVerdict::identical) {
        comparison.outcome = CaseOutcome::pass;
        artifact.judgement.verdict = CheckVerdict::pass;
    } else if (diagnosis.verdict == DiffVerdict::defect) {
        comparison.outcome = CaseOutcome::fail;
        artifact.judgement.verdict = CheckVerdict::fail;
    }
    std::string note = "Without the inputs, differing finite values cannot be judged.";
    if (files.lhs && files.rhs) {
        comparison.launch.insert(comparison.launch.end(), {{"A", *files.lhs}, {"B", *files.rhs}});
        artifact.options.values["accumulate"] = std::string(name_of(files.accumulator.value_or(Accumulator::fp32)));
        note = "Each side is held against A x B in FP64. Outside the error bound proves a defect; inside it, a small "
               "fault can still hide.";
    }
    artifact.sections = {{"Tensors", note, {comparison}}};
    return artifact;
}

class DiffCommand final : public Command {
public:
    explicit DiffCommand(CLI::App& app)
        : Command(app, "diff", "Compare two saved tensors, and say whether rounding or a defect separates them") {
        parser().add_option("tensors", m_tensors, "FIRST and SECOND: .npy or .safetensors, as FILE or FILE:NAME");
        CLI::Option* lhs = parser().add_option("--lhs", m_files.lhs, "A [M, K], if both claim to be A x B");
        CLI::Option* rhs = parser().add_option("--rhs", m_files.rhs, "B [K, N]");
        lhs->needs(rhs);
        rhs->needs(lhs);
        add_choice("--accumulate", m_files.accumulator, "What the products were added up in; by default fp32");
        parser().get_option("--accumulate")->needs(lhs);
        parser().add_option("--tensor", m_files.choice.name, "Which tensor of FIRST and SECOND, if they hold several");
        add_choice("--dtype", m_files.choice.integers_as, "What 16-bit integers are the bits of", {"bf16", "fp16"});
        parser().add_option("--out", m_out, "Also write an artifact that Nightjar imports");
    }

private:
    void take_operands(const std::vector<std::string>& operands) override {
        m_tensors.insert(m_tensors.end(), operands.begin(), operands.end());
        if (m_tensors.size() != 2)
            throw UsageError("diff takes two tensors, FIRST and SECOND (see --help)");
        m_files.first = m_tensors.front();
        m_files.second = m_tensors.back();
    }

    void require_safe_to_write(const std::string& out) const {
        for (const std::string& source :
             {m_files.first, m_files.second, m_files.lhs.value_or(""), m_files.rhs.value_or("")}) {
            if (std::error_code ignored; std::filesystem::equivalent(out, path_of_source(source), ignored))
                throw UsageError(fmt::format("--out would overwrite the input {}", source));
        }
        require_writable(out);
    }

    ExitCode run() override {
        if (m_out)
            require_safe_to_write(*m_out);
        Diagnosis diagnosis;
        try {
            diagnosis = diagnose_files(m_files);
        } catch (const TensorError& error) {
            throw UsageError(error.what());
        } catch (const std::bad_alloc&) {
            throw std::runtime_error("there is not enough memory for these tensors");
        }
        if (m_out)
            write_atomically(*m_out, artifact_json(diff_artifact(m_files, diagnosis)) + '\n');
        if (common().json)
            print_line(json_text(diagnosis));
        else
            print_diagnosis(diagnosis);
        return diagnosis.verdict == DiffVerdict::identical ? ExitCode::fine : ExitCode::found_failure;
    }

    std::vector<std::string> m_tensors;
    FileDiff m_files;
    std::optional<std::string> m_out;
};

} // namespace

std::unique_ptr<Command> diff_command(CLI::App& app) {
    return std::make_unique<DiffCommand>(app);
}

} // namespace nightjar::runner
