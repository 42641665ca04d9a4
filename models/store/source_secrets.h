#pragma once

#include <QString>

// A source's URL may hold a token. Such a URL is kept whole in a file beside the user's settings that only they can
// read, and the database has it with a mark such as "[hidden-3fa9c1d2]" in the token's place.
namespace nightjar {

/// What to store and show for a folder or URL. Keeps the URL if that is not the same. Throws EnvironmentError.
QString keepSecretsOf(const QString& location);

/// The folder or URL that a stored location stands for. It stays as it is where this user has not kept its secrets.
QString wholeLocation(const QString& stored);

} // namespace nightjar
