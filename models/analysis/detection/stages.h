#pragma once

#include "models/analysis/detection/change_detection.h"
#include "models/analysis/detection/draft_fit.h"

// The stages of the detector, by the file that holds them. Only fitLane() and the stages' own tests call them.
namespace nightjar::detection {

// noise.cpp

/// A first estimate from night-to-night differences, which steps barely disturb. It also sets the resolution.
void guessNoise(DraftFit& draft);

/// Removes these observations, given in order, and guesses the noise of the others.
void leaveOut(DraftFit& draft, std::span<const int> indices);

/// Measures each series' noise about its fitted stretches. One series says little about its autocorrelation, so that
/// is weighed against what the others show.
void measureNoise(std::span<DraftFit> drafts);

/// The mean of the values near their median.
double robustLevel(std::span<const double> levels, double sigma);

// bimodality.cpp

/// Finds the spells in which the series turned bimodal, and removes their nights at the other level from the draft,
/// so that the rest is fitted as a series with one level. The indices are those from before the removal.
std::vector<Alternation> takeOutAlternations(DraftFit& draft);

// climbs.cpp

/// Finds the creeps that are too steep to be fitted, and removes their nights but for the first and the last.
void takeOutClimbs(DraftFit& draft);

/// Puts them in place of the steps that they have left in the fit.
void putBackClimbs(DraftFit& draft);

// staircase.cpp

/// The flat stretches that minimise the cost of every night plus the penalty of every step.
std::vector<Stretch> fitStaircase(const DraftFit& draft);

Stretch flatStretch(const DraftFit& draft, int begin, int end);

// screening.cpp

/// Merges away the flat stretches that fit well and yet are no lasting change: clusters of spikes, a level that rests
/// on one night, a noisy spell, and two levels that alternate.
void screenStretches(DraftFit& draft);

/// Splits a large jump on the newest nights off the last stretch: provisional, until it has lasted.
void splitNewestJump(std::span<const Night> nights, DraftFit& draft);

// masked_changes.cpp

/// Gives a series that has no change so far the huge step or the steady line that it clearly shows.
void findMaskedChange(DraftFit& draft);

// alternation.cpp

/// Whether the series keeps moving between the levels of two adjacent stretches, so that the move from one to the
/// other is more of the same.
bool merelyAlternates(const DraftFit& draft, const Stretch& before, const Stretch& after);

// shapes.cpp

/// Keeps the steps of a staircase that are worth their penalty when the level between steps may also creep, and marks
/// those that are large enough to report.
void fitShapes(DraftFit& draft);

/// Whether a stretch slopes enough to report.
bool creeps(const DraftFit& draft, const Stretch& stretch);

/// Whether a move between two levels is large enough to report as a step.
bool isLargeStep(const DraftFit& draft, double from, double to);

// lumpy_noise.cpp

/// In a series whose nights gather in lumps, finds the steps that move all the lumps by less than their spread.
void findStepsInLumpyNoise(DraftFit& draft);

// creeps.cpp

/// Puts a stretch in place of whatever covered its nights.
void overlay(std::vector<Stretch>& stretches, Stretch added);

/// Turns steps and slopes that are each too small to report into one creep, where they add up to one.
void addUpSmallMoves(DraftFit& draft);

/// A creep that bends is fitted as several ramps, or with steps at its ends. This joins them, since they are one change
/// to report.
void joinCreeps(DraftFit& draft);

// placement.cpp

/// Sets what a step costs on each night: less where the stack changed, and where many cells have a step so far.
/// Likewise a creep costs less where many cells creep.
void setPenalties(std::span<const Night> nights, std::span<DraftFit> drafts);

/// Moves each step to its most probable night. Noise blurs a small step over several, and then the stack, the other
/// metrics of its cell and the other cells decide, so that one change has one night. A step that came in stages
/// begins at the first of them.
void placeSteps(std::span<const Night> nights, std::span<DraftFit> drafts);

} // namespace nightjar::detection
