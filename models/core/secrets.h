#pragma once

#include <QStringList>

// What a secret is. Wherever one would be stored or shown, "[hidden]" stands instead. Nothing is derived from its
// value, so there is nothing to try guesses against, and a token that is renewed is no change of set-up.
namespace nightjar {

inline constexpr QLatin1String hiddenMark("[hidden]");

/// "HF_TOKEN" and "apiKey", but not "MAX_TOKENS" or "TOKEN_FILE".
bool isSecretName(const QString& name);

/// Secrets that are known by value, and so can be hidden also where nothing announces them.
class Secrets {
public:
    /// From a command's words, or from NAME=VALUE assignments.
    void learn(const QStringList& words);
    void remember(const QString& value);

    /// Hides those, and whatever looks like a secret: the value after a secret's name, a password in a URL, a bearer
    /// token, and the keys of well-known services.
    QString hide(const QString& text) const;
    QStringList hide(QStringList words) const;

private:
    QStringList m_values;
};

/// False for a switch or a measured number: USE_AUTH=1 gives nothing away.
bool couldBeSecret(const QString& value);

QString withoutSecrets(const QString& text);
QStringList withoutSecrets(const QStringList& words);

/// For what names a cell or a metric, which may be a whole command. A short value, as in "token=4096", is a parameter.
QString nameWithoutSecrets(const QString& name);

/// A link that still leads to its page: without a user, a password, or the parts of its query that are secret.
QString linkWithoutSecrets(const QString& link);

/// For what is passed on to others: with "~" for anybody's home folder.
QString withoutHomeFolders(QString text);

} // namespace nightjar
