#pragma once

#include <QString>

class QWidget;

namespace nightjar {

class RunQueue;
class Workspace;

/// Asks which versions of a package to bisect, and before a large download. `findingId` may be empty.
void openVersionsDialog(const Workspace& workspace, RunQueue& runs, const QString& findingId, QWidget* parent);

} // namespace nightjar
