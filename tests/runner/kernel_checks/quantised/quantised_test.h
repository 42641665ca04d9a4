#pragma once

#include "runner/kernel_checks/quantised/problem.h"
#include "runner/kernel_checks/quantised/slice_product.h"
#include "tests/runner/kernel_checks/check_run.h"
#include "tests/runner/kernel_checks/recorded_cases.h"
#include "tests/runner/support/backend_test.h"

namespace nightjar::runner::quantised {

class QuantisedTest : public BackendTest {
protected:
    Device& device() {
        if (!m_device)
            m_device = open_device();
        return *m_device;
    }

    void run_check(const std::function<KernelCheck>& check, const KernelCheckOptions& options = {}) {
        World alone;
        m_recorded.run(check, device(), options, alone);
    }

    const Case& case_named(std::size_t section, const std::string& name) const {
        const std::vector<Case>& cases = m_recorded.sections().at(section).cases;
        return cases.at(std::ranges::find(cases, name, &Case::name) - cases.begin());
    }

    std::vector<std::string> failures_in(std::size_t section) const {
        return m_recorded.with_outcome(CaseOutcome::fail)[m_recorded.sections().at(section).title];
    }

    /// For stand-in kernels: changes a value in device memory.
    template <typename T>
    void change(T* place, auto edit) {
        T value{};
        device().download(&value, place, sizeof value);
        edit(value);
        device().upload(place, &value, sizeof value);
    }

private:
    std::unique_ptr<Device> m_device;
    RecordedCases m_recorded;
};

/// One output's FP32 sums over each slice of its tile, in ascending k. Knows only that runs are equal and in order.
inline std::vector<float> slice_sums(const Bf16* activations, const float* weights, Stripes stripes, int tile) {
    std::vector<float> sums;
    for (int block = 0; block < stripes.blocks; ++block) {
        const int first = std::max(0, stripes.tiles * stripes.steps * block / stripes.blocks - tile * stripes.steps);
        const int last = std::min(stripes.steps,
                                  stripes.tiles * stripes.steps * (block + 1) / stripes.blocks - tile * stripes.steps);
        if (first < last)
            sums.push_back(0);
        for (int k = first * step_depth; k < last * step_depth; ++k)
            sums.back() += widen(activations[k]) * weights[k];
    }
    return sums;
}

} // namespace nightjar::runner::quantised
