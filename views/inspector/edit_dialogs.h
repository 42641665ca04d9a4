#pragma once

class QWidget;

// Each returns at once; its dialog makes the edit when accepted, and then deletes itself.
namespace nightjar {

class Workspace;

/// A finding with several cells must be selected.
void openSplitDialog(Workspace& workspace, QWidget* parent);

/// A finding must be selected for which likelyRenames() has some.
void openJoinDialog(Workspace& workspace, QWidget* parent);

/// A build must be selected.
void openExcludeDialog(Workspace& workspace, QWidget* parent);

void openExclusionList(Workspace& workspace, QWidget* parent);

} // namespace nightjar
