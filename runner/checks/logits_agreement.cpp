#include "runner/checks/logits_agreement.h"

#include <cmath>
#include <stdexcept>

namespace nightjar::runner {
namespace {

/// Unlike std::max, keeps a NaN once it has seen one.
void keep_worse(double& worst, double error) {
    if (std::isnan(error) || error > worst)
        worst = error;
}

} // namespace

LogitsAgreement::LogitsAgreement(int blocks)
    : m_row_bound(bf16_unit_roundoff * std::sqrt(2.0 * (4 * blocks + 2) / 3)) {}

void LogitsAgreement::compare_row(std::span<const Bf16> got, std::span<const Bf16> want) {
    if (got.size() != want.size())
        throw std::length_error("rows of logits differ in length");
    double want_squares = 0;
    for (const Bf16 value : want)
        want_squares += double{widen(value)} * widen(value);
    const double sigma = m_row_bound * std::sqrt(want_squares / static_cast<double>(want.size()));

    double error_squares = 0;
    for (std::size_t i = 0; i < want.size(); ++i) {
        const double expected = widen(want[i]);
        const double difference = std::abs(widen(got[i]) - expected);
        const bool close = difference <= 6 * sigma + 2 * bf16_unit_roundoff * std::abs(expected); // False for a NaN.
        m_outliers += close ? 0 : 1;
        error_squares += difference * difference;
        keep_worse(m_largest_difference, difference);
    }
    keep_worse(m_worst_row_error, std::sqrt(error_squares / want_squares));
    m_compared += want.size();
}

} // namespace nightjar::runner
