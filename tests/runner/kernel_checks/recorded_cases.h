#pragma once

#include "runner/kernel_checks/kernel_check.h"

namespace nightjar::runner {

/// Runs a check in this process, at small scale, and keeps what it reports.
class RecordedCases final : private CaseSink {
public:
    void run(const std::function<KernelCheck>& check, Device& device, const KernelCheckOptions& options, World& world,
             Collectives* collectives = nullptr) {
        const FaultInjector harmless(device, std::nullopt);
        check({.device = device,
               .world = world,
               .collectives = collectives,
               .placement = {.most_on_one_device = world.size()},
               .seed = 7,
               .options = options,
               .injector = harmless,
               .sink = *this});
    }

    const std::vector<Section>& sections() const { return m_sections; }
    /// The latest that the check has announced.
    const std::string& stage() const { return m_stage; }

    /// By the title of each section that has one, the names of the cases with that outcome.
    std::map<std::string, std::vector<std::string>> with_outcome(CaseOutcome outcome) const {
        std::map<std::string, std::vector<std::string>> names;
        for (const Section& section : m_sections) {
            for (const Case& finished : section.cases) {
                if (finished.outcome == outcome)
                    names[section.title].push_back(finished.name);
            }
        }
        return names;
    }

private:
    void begin_section(std::string title, std::string note) override {
        m_sections.push_back({std::move(title), std::move(note)});
    }
    void add(Case finished) override { m_sections.back().cases.push_back(std::move(finished)); }
    void progress(std::string stage, double /*fraction*/) override { m_stage = std::move(stage); }

    std::vector<Section> m_sections;
    std::string m_stage;
};

} // namespace nightjar::runner
