#pragma once

#include "models/summary/document.h"

#include <QUrl>

namespace nightjar {

/// GitHub's form for a new issue, filled in. Nothing is sent until the user submits it there.
struct IssueDraft {
    QUrl url;
    QString body;
    bool bodyIsInUrl = false; ///< otherwise it was too long, and the user must paste it
};

/// `repository` is "owner/name". Throws InputError if it is not.
IssueDraft draftIssue(const QString& repository, const doc::Document& summary);

} // namespace nightjar
