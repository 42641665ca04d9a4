#pragma once

#include <QString>

#include <string_view>

namespace nightjar {

struct TextPosition {
    qint64 line = 1;
    qint64 column = 1;

    void advance(std::string_view text);
    /// "line 3, column 14"
    QString text() const;
};

} // namespace nightjar
