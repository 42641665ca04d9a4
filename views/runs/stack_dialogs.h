#pragma once

#include "models/experiments/stacks/stack_plan.h"

class QWidget;

// These open over `parent`, and delete themselves on closing.
namespace nightjar {

class RunQueue;

/// Says what the run can show and what it downloads, and starts it. With nothing to download it does not wait.
/// `nativeRun`, if there is one, is offered in its place.
void openStacksDialog(RunQueue& runs, const StackPlan& plan, const std::function<void()>& nativeRun, QWidget* parent);

void openEnvironmentsDialog(QWidget* parent);

} // namespace nightjar
