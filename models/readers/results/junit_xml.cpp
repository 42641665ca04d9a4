// JUnit XML, as pytest, GoogleTest, CTest, Maven and others write it.

#include "models/core/secrets.h"
#include "models/readers/results/formats.h"

#include <QRegularExpression>
#include <QSet>
#include <QXmlStreamReader>

namespace nightjar {
namespace {

/// One line that says what went wrong. The rest is a trace, which may show any variable's value.
QString gistOfFailure(const QString& message) {
    static const QRegularExpression markedByPytest(R"(^\s*E {2,}(\S.*))", QRegularExpression::MultilineOption);
    static const QRegularExpression onlyAPlace(R"(^\S+:\d+$)");
    if (const auto marked = markedByPytest.match(message); marked.hasMatch())
        return marked.captured(1);
    const QStringList lines = message.trimmed().left(2000).split('\n');
    return onlyAPlace.match(lines.first()).hasMatch() ? lines.mid(0, 4).join(' ') : lines.first();
}

class JUnitReader {
public:
    JUnitReader(const QByteArray& bytes, RunBuilder& run) : m_xml(bytes), m_run(run) {}

    bool read() {
        while (!m_xml.atEnd()) {
            const auto token = m_xml.readNext();
            // Entities let a small file grow without bound, and no test tool declares any.
            if (token == QXmlStreamReader::DTD && !m_xml.entityDeclarations().isEmpty())
                m_xml.raiseError("it declares entities, which a test report does not");
            else if (token == QXmlStreamReader::StartElement && m_open.isEmpty() &&
                     !m_xml.name().startsWith(u"testsuite"))
                return false;
            else if (token == QXmlStreamReader::StartElement)
                openElement();
            else if (token == QXmlStreamReader::EndElement)
                closeElement();
        }
        if (m_xml.hasError()) {
            const bool isCut = m_xml.error() == QXmlStreamReader::PrematureEndOfDocumentError;
            throw InputError(TextPosition{m_xml.lineNumber(), m_xml.columnNumber()}.text() + ": " +
                             (isCut ? "the file ends before its XML does; it may be cut short" : m_xml.errorString()));
        }
        // pytest-rerunfailures lists each attempt, and says nothing of those that failed. Where most tests come twice,
        // the whole suite did.
        if (m_repeated.size() == 1 || 2 * m_repeated.size() < m_passed.size()) {
            for (CellBuilder* cell : std::as_const(m_repeated))
                cell->judge(Verdict::Pass, passedOnRetryText);
        }
        m_run.describe(m_origin);
        return true;
    }

private:
    QString attribute(const char* name) const { return m_xml.attributes().value(QLatin1String(name)).toString(); }

    void openElement() {
        const QString element = m_xml.name().toString();
        m_open << element;
        if (m_open.size() > JsonSplitter::maximumDepth)
            m_xml.raiseError(QString("nested more than %1 levels deep").arg(JsonSplitter::maximumDepth));
        else if (element == "testsuite" || element == "testsuites")
            openSuite();
        else if (element == "testcase")
            openCase();
        else if (element == "property")
            readProperty(attribute("name").trimmed(), attribute("value"));
        else if (element == "failure" || element == "error" || element == "skipped" || element.startsWith("flaky"))
            readOutcome(element);
    }

    void closeElement() {
        const QString element = m_open.takeLast();
        if (element == "testsuite" || element == "testsuites") {
            m_suites.removeLast();
        } else if (element == "testcase" && m_case != nullptr) {
            if (!m_isSkipped) {
                m_case->judge(Verdict::Pass);
                if (m_suites.contains(u"pytest") && m_suiteCount == 1)
                    (m_passed.contains(m_case) ? m_repeated : m_passed) << m_case;
                // Rounded to a millisecond and taken once, with set-up and neighbours in it, this is no benchmark.
                static const Metric& duration = declaredMetric("test_time", "s", Direction::None, Role::Context);
                m_case->add(duration, m_seconds);
            }
            m_case = nullptr;
        }
    }

    void openSuite() {
        m_suites << attribute("name");
        m_suiteCount += m_xml.name() == u"testsuite" ? 1 : 0;
        // GoogleTest dates a suite that did not run in 1970.
        if (const auto time = parseTimestamp(attribute("timestamp")); time && utcDate(*time).year() > 1970)
            m_run.noteTime(time);
        if (m_origin.machine.isEmpty())
            m_origin.machine = lastingHostName(attribute("hostname"));
    }

    void openCase() {
        const QString name = attribute("name");
        const QString group =
            m_xml.attributes().hasAttribute("classname") ? attribute("classname") : m_suites.value(m_suites.size() - 1);
        if (name.trimmed().isEmpty() && group.trimmed().isEmpty()) {
            m_xml.raiseError("a testcase has no name");
            return;
        }
        m_case = &m_run.cell(group, group == name ? QString() : name);
        m_seconds = numberIn(attribute("time"));
        const QString status = attribute("status").toLower();
        m_isSkipped =
            status == "notrun" || status == "disabled" || status == "skipped" || attribute("result") == "skipped";
        if (m_isSkipped)
            m_case->judge(Verdict::Skip, status == "disabled" || attribute("result") == "suppressed" ? "disabled" : "");
        else if (status.startsWith("fail") || status == "error")
            m_case->judge(Verdict::Fail);
        if (status != "run")
            return;
        // Until 1.8, GoogleTest wrote what a test recorded as attributes.
        static const QStringList own{"name", "classname", "time", "line", "value_param", "type_param", "assertions"};
        for (const QXmlStreamAttribute& other : m_xml.attributes()) {
            if (!own.contains(other.name()))
                readProperty(other.name().toString(), other.value().toString());
        }
    }

    void readOutcome(const QString& element) {
        const QString message = attribute("message");
        const QString body = m_xml.readElementText(QXmlStreamReader::SkipChildElements);
        m_open.removeLast();
        // Python's assertions print os.environ whole.
        const QString gist = gistOfFailure(message.trimmed().isEmpty() ? body : message).section("environ({", 0, 0);
        const QString suite = m_suites.value(m_suites.size() - 1);
        if (element == "skipped") {
            m_isSkipped = true;
            if (m_case != nullptr)
                m_case->judge(Verdict::Skip, gist);
        } else if (!element.startsWith("flaky")) {
            // Outside a case, it is the suite's set-up that failed.
            (m_case != nullptr ? *m_case : m_run.cell(suite.isEmpty() ? "testsuite" : suite))
                .judge(Verdict::Fail, gist);
        } else if (m_case != nullptr) {
            m_case->judge(Verdict::Pass, passedOnRetryText + ": " + gist);
        }
    }

    void readProperty(const QString& name, const QString& value) {
        if (m_case == nullptr || namesCommit(name) || !stackProperty(name).isEmpty())
            noteUsersKey(name, value.trimmed(), m_origin);
        else if (!name.isEmpty() && !isSecretName(name))
            m_case->add(namedMetric(name), numberIn(value));
    }

    static std::optional<double> numberIn(const QString& text) {
        bool isNumber = false;
        const double number = text.toDouble(&isNumber);
        return isNumber ? std::optional(number) : std::nullopt;
    }

    QXmlStreamReader m_xml;
    RunBuilder& m_run;
    RunOrigin m_origin;
    QStringList m_open;
    QStringList m_suites;
    int m_suiteCount = 0;
    QSet<CellBuilder*> m_passed;
    QSet<CellBuilder*> m_repeated;
    CellBuilder* m_case = nullptr;
    bool m_isSkipped = false;
    std::optional<double> m_seconds;
};

bool readJUnit(const QByteArray& text, Reading& reading) {
    const QByteArray head = text.left(1 << 14).trimmed();
    // XML declares its own encoding, so the parser gets the file's own bytes.
    return head.startsWith('<') && head.contains("<testsuite") &&
           JUnitReader(text.size() == reading.input.bytes.size() ? text.trimmed() : reading.input.bytes, reading.run())
               .read();
}

} // namespace

const TextFormat junitFormat{readJUnit};

} // namespace nightjar
