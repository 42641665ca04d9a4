#pragma once

#include "runner/diff/oracle_judgement.h"

namespace nightjar::runner {

/// The judgement against the oracle, with all that went into it.
struct OracleFindings {
    const OutputPair& outputs;
    const DeclaredProduct& product;
    Dtype rounded_to;
    PerSide<ErrorBound> bounds;
    OracleJudgement judgement;

    bool sampled() const { return judgement.outputs < outputs.first.values.size(); }
    /// Whether the bound is wider than the results themselves, so that nearly anything lies inside.
    bool bound_is_vacuous() const;
};

/// The narrowest type that holds every value of these matrices, which are stored in one type. NumPy has no BF16,
/// so such results are often saved as FP32.
Dtype narrowest_type(std::initializer_list<MatrixView> matrices);

/// A sentence for each step: what was judged, the bound, each side's errors, and the boundary test.
std::vector<std::string> oracle_evidence(const OracleFindings& findings);

} // namespace nightjar::runner
