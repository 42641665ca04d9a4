#include "models/core/secrets.h"

#include <QDir>
#include <QRegularExpression>
#include <QUrl>

#include <algorithm>
#include <vector>

namespace nightjar {
namespace {

constexpr auto anyCase = QRegularExpression::CaseInsensitiveOption;

/// Every secret's name holds one of these.
constexpr QLatin1String secretStems("(?i:token|secret|pass|pwd|key|auth|credential|cookie|pat(?!h)|jwt|webhook)");

/// Where each secret starts and ends in a text.
using SecretSpans = std::vector<std::pair<qsizetype, qsizetype>>;

SecretSpans spansThatLookSecret(const QString& text) {
    // Nearly all text is harmless, and one quick look says so.
    static const QRegularExpression hint(R"(=|: |["'][:,]|://| -|^--|(?i:bearer|login|password )|hf_|gh._|github_pat)"
                                         R"(|(glpat|sk|xox.|nvapi|pypi)-|A[KS]IA|AIza|eyJ|-----BEGIN)");
    SecretSpans spans;
    if (!hint.match(text).hasMatch())
        return spans;

    // A value is only looked ahead at, since a harmless one may hold a secret of its own.
    static const QString value = R"re((?|\\?"(?<secret>[^"\n]*[^"\n\\])\\?"|'(?<secret>[^'\n]*)')re"
                                 R"re(|(?<secret>[^\s"']{0,8192}[^\s"',;.)\\])))re";
    static const QString word = R"((?=[\w.-]{0,80}?)" + secretStems + R"()(?<name>[\w.-]{3,80}))";
    static const QString name = R"((?<![\w.-]))" + word;
    static const std::vector<QRegularExpression> patterns{
        QRegularExpression(name + "(?:=| = )(?!=)(?=" + value + ')'),
        // A key with its value or a list of one, and a pair in a list, as Python prints arguments and headers.
        QRegularExpression(name + R"(\\?["']: ?\[?b?(?=\\?["'])(?=)" + value + ')'),
        QRegularExpression(R"((?:["'](?=--)|\(b?["']))" + word + R"(\\?["'], ?b?(?=\\?["'][^-])(?=)" + value + ')'),
        QRegularExpression(R"((?<=;)\s?pwd=(?<secret>[^\s;"']+))", anyCase),
        QRegularExpression(R"(\b(?:login \S+\s+password|(?:wandb|huggingface-cli|hf auth) login(?: --\w+)*) (?!-))" +
                           value),
        QRegularExpression(
            R"(://(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|[\w.-]+/webhookb2)/(?<secret>[\w/@-]{8,}))"),
        QRegularExpression(R"(\bhttps?://(?=[^\s/:@]*\d)(?<secret>[^\s/:@]{8,})@)"),
        // After a colon it may be a sentence, as in "unexpected token: comma".
        QRegularExpression(name + R"(: (?=\S*\d)(?=\S{8})(?=)" + value + ')'),
        QRegularExpression(R"((?<!\S)--)" + word + " (?!-)(?=" + value + ')'),
        QRegularExpression(R"(\b(?:sshpass -p ?|docker login .{0,200}?-p |curl .{0,200}?-u [^\s:]+:))" + value),
        QRegularExpression(R"(://[^\s/:@]*:(?<secret>[^\s/]+)@)"),
        QRegularExpression(R"(://(?<secret>[^\s/:@]{20,})[:@](?<=@|:(?=[^\s/]*@)))"),
        QRegularExpression(R"([?&](?:sig|key|pass|pwd|[\w-]*signature)=(?<secret>[^\s"'&]+))", anyCase),
        QRegularExpression(R"(\b(?:bearer|authorization: \w+) (?<secret>[\w.~+/=-]{8,}))", anyCase),
        QRegularExpression(R"((?<![A-Za-z0-9])(?<secret>(?:hf|gh[pousr])_[A-Za-z0-9]{16,}|github_pat_\w{20,})"
                           R"(|(?:glpat|sk|xox[a-z]|nvapi|pypi)-(?=[\w-]*[A-Za-z0-9]{12})[\w-]{20,})"
                           R"(|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))"),
        QRegularExpression(R"(-----BEGIN [A-Z ]*PRIVATE KEY-----(?<secret>[\w\s+/=]{16,}))")};
    for (const QRegularExpression& pattern : patterns) {
        for (const QRegularExpressionMatch& match : pattern.globalMatch(text)) {
            const QString named = match.captured("name");
            if ((named.isEmpty() || isSecretName(named)) && couldBeSecret(match.captured("secret")))
                spans.emplace_back(match.capturedStart("secret"), match.capturedEnd("secret"));
        }
    }
    return spans;
}

QString withSpansHidden(const QString& text, SecretSpans spans) {
    if (spans.empty())
        return text;
    std::ranges::sort(spans);
    QString hidden;
    qsizetype done = 0;
    for (auto span = spans.begin(); span != spans.end();) {
        auto [start, end] = *span;
        for (; span != spans.end() && span->first < end; ++span)
            end = std::max(end, span->second);
        hidden += text.mid(done, start - done) + hiddenMark;
        done = end;
    }
    return hidden + text.mid(done);
}

} // namespace

bool couldBeSecret(const QString& value) {
    static const QRegularExpression plain(
        R"(^(-?\d{0,3}|-?\d+\.\d+(e[-+]?\d+)?|true|false|on|off|yes|no|none|null|nan|\*+|….*|\[hidden[\]-].*)$)",
        anyCase);
    return !plain.match(value).hasMatch();
}

bool isSecretName(const QString& name) {
    static const QRegularExpression hint(secretStems);
    if (!hint.match(name).hasMatch())
        return false;
    static const QRegularExpression boundary("(?<=[a-z0-9])(?=[A-Z][a-z])|[^A-Za-z0-9]+");
    static const QRegularExpression secret(
        R"(\b(\w*(secret|password|passwd|passphrase|apikey|accesskey)\d*|secrets|credentials?|authorization)\b)"
        R"(|(token ?\d*|\b(auth|cookie|jwt|pat|sshpass|webhook( url)?))$)"
        R"(|\b(api|access|private|license|auth) (key|token)\b)"
        R"(|\b(ssh|signing|encryption|deploy|account|client|app|db|mysql|user|proxy|wandb|openai|hf|aws) (key|pass|pwd)$)");
    // As in GITHUB_TOKEN_RO and NGC_KEY. In lower case, such a name is more often a measurement's or a table's.
    static const QRegularExpression ofVariable("^[A-Z0-9_]+_(TOKEN_[A-Z0-9_]+|KEY|PASS|PWD)$");
    // Where a secret is kept, or a token in a language model's sense, or another kind of key or pass.
    static const QRegularExpression harmless(
        R"(\b(file|path|dir|env|sock|stdin|id|ids|type|count|limit|len|length|size|budget|latency|throughput|ms)$)"
        R"(|\b(first|last|per|next|inter|max|min|num|eos|bos|pad|unk|mask|sep|cls|stop|start|end) token\b)"
        R"(|\b(cache|sort|primary|public|dispatch|metric|config|group|input|output|label|text) key$)"
        R"(|\b(forward|backward|first|second|single|multi|must|all|compiler) pass$)");
    const QString words = name.split(boundary, Qt::SkipEmptyParts).join(' ').toLower();
    return (secret.match(words).hasMatch() || ofVariable.match(name).hasMatch()) && !harmless.match(words).hasMatch();
}

void Secrets::learn(const QStringList& words) {
    static const QRegularExpression assignment(R"(^(?:--[\w-]+=)??([\w.-]+)=(.*)$)",
                                               QRegularExpression::DotMatchesEverythingOption);
    for (qsizetype i = 0; i < words.size(); ++i) {
        const QString& word = words[i];
        const QString flag = words.value(i - 1);
        const bool followsItsFlag = flag.startsWith("--")
                                        ? !flag.contains('=') && !word.startsWith('-') && isSecretName(flag)
                                        : flag == "-p" && words.value(i - 2).endsWith("sshpass");
        if (const auto match = assignment.match(word); match.hasMatch() && isSecretName(match.captured(1)))
            remember(match.captured(2));
        else if (followsItsFlag)
            remember(word);
        for (const auto& [start, end] : spansThatLookSecret(word))
            remember(word.mid(start, end - start));
    }
}

void Secrets::remember(const QString& value) {
    // A shorter one would be found all over ordinary text. It is still hidden after its name.
    constexpr qsizetype shortest = 4;
    // Each is searched for in every text, and a file can name any number.
    constexpr qsizetype most = 1000;
    if (!couldBeSecret(value) || m_values.size() >= most)
        return;
    // Also as a shell, a URL, and a log that comes line by line would show it.
    QStringList forms = value.split('\n');
    forms << value << QString(value).replace('\'', "'\\''") << QString::fromLatin1(QUrl::toPercentEncoding(value));
    for (const QString& form : forms) {
        if (form.trimmed().size() >= shortest && !hiddenMark.contains(form) && !m_values.contains(form))
            m_values << form;
    }
}

QString Secrets::hide(const QString& text) const {
    SecretSpans spans = spansThatLookSecret(text);
    for (const QString& value : m_values) {
        for (qsizetype at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.size()))
            spans.emplace_back(at, at + value.size());
    }
    return withSpansHidden(text, std::move(spans));
}

QStringList Secrets::hide(QStringList words) const {
    Secrets all = *this;
    all.learn(words);
    for (QString& word : words)
        word = all.hide(word);
    return words;
}

QString withoutSecrets(const QString& text) {
    return Secrets().hide(text);
}

QStringList withoutSecrets(const QStringList& words) {
    return Secrets().hide(words);
}

QString nameWithoutSecrets(const QString& name) {
    static const QRegularExpression parameter(R"(^(\d+|\D{0,9}|.{0,7})([,/:\]-]\w+=.*|\])?$)");
    static const QRegularExpression mayNameParameter("(token|auth|key|pass)[= ]$");
    SecretSpans spans = spansThatLookSecret(name);
    std::erase_if(spans, [&](const auto& span) {
        const QString value = name.mid(span.first, span.second - span.first);
        return mayNameParameter.match(name.left(span.first).right(6)).hasMatch() && parameter.match(value).hasMatch();
    });
    return withSpansHidden(name, std::move(spans));
}

QString linkWithoutSecrets(const QString& link) {
    const auto holdsSecret = [](const QString& item) { return !spansThatLookSecret('?' + item).empty(); };
    QUrl url(link);
    url.setUserInfo({});
    if (QStringList items = url.query(QUrl::FullyEncoded).split('&'); items.removeIf(holdsSecret) > 0)
        url.setQuery(items.isEmpty() ? QString() : items.join('&'));
    if (holdsSecret(url.fragment()))
        url.setFragment({});
    return url.toString(QUrl::FullyEncoded);
}

QString withoutHomeFolders(QString text) {
    if (!text.contains('/'))
        return text;
    // A path starts a word, or follows a flag such as -L or an escape such as \n, so that a URL's is left alone.
    static const QString start = R"((?:(?<![\w.~-])|(?<=[ '"]-[A-Za-z])|(?<=^-[A-Za-z])|(?<=\\[nrt])))";
    static const QRegularExpression anybodys(start + R"((?:/(?:home|Users)/[\w.@-]*\w|/root(?![\w-]|\.\w)))");
    if (const QString home = QDir::homePath(); home.size() > 1 && text.contains(home))
        text.replace(QRegularExpression(start + QRegularExpression::escape(home) + R"((?![\w-]|\.\w))"), "~");
    return text.replace(anybodys, "~");
}

} // namespace nightjar
