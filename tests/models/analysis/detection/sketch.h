#pragma once

#include "models/analysis/detection/change_detection.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <string>

namespace nightjar::test {

/// Builds one series from runs of nights, and says what the detector reports in it.
class Sketch {
public:
    explicit Sketch(double noise = 0.01, unsigned seed = 1) : m_noise(noise), m_engine(seed) {}

    Sketch& hold(int nights, double value) { return slide(nights, value, value); }

    Sketch& slide(int nights, double from, double to) {
        for (int k = 1; k <= nights; ++k) {
            m_series.nights.push_back(static_cast<int>(m_nights.size()));
            m_series.values.push_back(std::lerp(from, to, 1.0 * k / nights) * (1 + m_noise * m_normal(m_engine)));
            miss(1);
        }
        return *this;
    }

    /// Each night is at `other` with this chance, and else at `usual`.
    Sketch& mix(int nights, double usual, double other, double share) {
        for (int k = 0; k < nights; ++k)
            hold(1, std::bernoulli_distribution(share)(m_engine) ? other : usual);
        return *this;
    }

    /// So many stays at `other`, each followed by one at `usual`.
    Sketch& alternate(int stays, double usual, double other, int nightsEach = 1) {
        for (int k = 0; k < stays; ++k)
            hold(nightsEach, other).hold(nightsEach, usual);
        return *this;
    }

    /// One night without noise.
    Sketch& exactly(double value) {
        hold(1, value).m_series.values.back() = value;
        return *this;
    }

    /// Nights of the lane on which this series has no value.
    Sketch& miss(int nights) {
        for (int k = 0; k < nights; ++k)
            m_nights.push_back({m_day++, false});
        return *this;
    }

    /// Days without a night.
    Sketch& pause(int days) {
        m_day += days;
        return *this;
    }

    Sketch& roundValues() {
        for (double& value : m_series.values)
            value = std::round(value);
        return *this;
    }

    detection::Fit fit() const { return detection::fitLane(m_nights, std::span(&m_series, 1)).front(); }

    /// For example "up@30 creep down?@59", where "?" is provisional; then such as "bimodal@40-58 over".
    /// It also checks that the segments tile the series.
    std::string changes() const {
        std::string text;
        detection::Segment previous{.last = -1};
        const detection::Fit fitted = fit();
        for (const detection::Segment& segment : fitted.segments) {
            EXPECT_EQ(segment.first, previous.last + 1);
            EXPECT_LE(segment.first, segment.last);
            EXPECT_TRUE(std::isfinite(segment.startValue) && std::isfinite(segment.endValue));
            if (segment.stepsIn) {
                text += segment.startValue > previous.endValue ? " up" : " down";
                text += (segment.provisional ? "?@" : "@") + std::to_string(segment.first);
            }
            text += segment.creeps ? " creep" : "";
            previous = segment;
        }
        EXPECT_EQ(previous.last + 1, std::ssize(m_series.values));
        for (const detection::Alternation& spell : fitted.alternations) {
            text += (spell.provisional ? " bimodal?@" : " bimodal@") + std::to_string(spell.first) + '-' +
                    std::to_string(spell.last);
            text += spell.isOver ? " over" : "";
        }
        return text.empty() ? text : text.substr(1);
    }

private:
    double m_noise;
    double m_day = 0;
    std::mt19937 m_engine;
    std::normal_distribution<> m_normal;
    std::vector<detection::Night> m_nights;
    detection::Observations m_series;
};

} // namespace nightjar::test
