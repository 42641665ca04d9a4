#include "models/formats/text_position.h"

#include <algorithm>

namespace nightjar {

void TextPosition::advance(std::string_view text) {
    for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
        ++line;
        column = 1;
        text.remove_prefix(end + 1);
    }
    const auto startsCharacter = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; };
    column += std::ranges::count_if(text, startsCharacter);
}

QString TextPosition::text() const {
    return QString("line %1, column %2").arg(line).arg(column);
}

} // namespace nightjar
