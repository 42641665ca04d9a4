#pragma once

class QWidget;

namespace nightjar {

/// For an editor whose value is stored: the wheel, turned while passing over it, must not change that.
void ignoreWheel(QWidget& editor);

} // namespace nightjar
