#include "models/domain/version.h"

#include <QRegularExpression>
#include <QVersionNumber>

namespace nightjar {

bool versionLess(const QString& first, const QString& second) {
    const int order = QVersionNumber::compare(QVersionNumber::fromString(first), QVersionNumber::fromString(second));
    return order != 0 ? order < 0 : first < second;
}

bool versionHasPrefix(const QString& version, const QString& prefix) {
    if (prefix.isEmpty() || !version.startsWith(prefix))
        return false;
    return version.size() == prefix.size() || !prefix.back().isDigit() || !version.at(prefix.size()).isDigit();
}

QString releaseOf(const QString& version) {
    return version.left(version.indexOf('+'));
}

bool isCommitId(const QString& sha) {
    static const QRegularExpression hex(QRegularExpression::anchoredPattern("[0-9a-f]{7,40}"));
    return hex.match(sha).hasMatch();
}

} // namespace nightjar
