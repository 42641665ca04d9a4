#pragma once

class QAbstractItemView;

namespace nightjar {

/// Gives the view Ctrl+C and a context menu, which copy what is selected as tab-separated text that is safe in a
/// spreadsheet.
void addCopyAction(QAbstractItemView& view);

} // namespace nightjar
