#include "models/experiments/recipe.h"

#include "models/core/error.h"

#include <QRegularExpression>
#include <QStringList>

#include <yaml-cpp/yaml.h>

namespace nightjar {
namespace {

/// The library's own output drops quotes, which would turn the text "1" into a number.
void emitKeepingQuotes(YAML::Emitter& out, const YAML::Node& node, int depth) {
    constexpr int deepest = 64; // an alias can contain itself
    if (depth > deepest)
        throw InputError("it is nested too deeply");
    if (node.IsMap()) {
        out << YAML::BeginMap;
        for (const auto& member : node) {
            emitKeepingQuotes(out << YAML::Key, member.first, depth + 1);
            emitKeepingQuotes(out << YAML::Value, member.second, depth + 1);
        }
        out << YAML::EndMap;
    } else if (node.IsSequence()) {
        out << YAML::BeginSeq;
        for (const YAML::Node& item : node)
            emitKeepingQuotes(out, item, depth + 1);
        out << YAML::EndSeq;
    } else if (node.IsScalar() && node.Tag() == "!") {
        out << YAML::DoubleQuoted << node.Scalar();
    } else {
        out << node;
    }
}

} // namespace

bool isPlainRecipePath(const QString& path) {
    static const QRegularExpression plain(
        QRegularExpression::anchoredPattern(R"((\w[\w.-]*/)*\w[\w.-]*\.(ya?ml|json))"));
    return plain.match(path).hasMatch();
}

QByteArray recipeWithOneCell(const QByteArray& recipe, const QString& cellName, std::optional<int> trials) {
    try {
        YAML::Node root = YAML::Load(recipe.toStdString());
        if (!root.IsMap() || !root["cells"].IsSequence())
            throw InputError("it has no list of cells");
        YAML::Node kept(YAML::NodeType::Sequence);
        QStringList names;
        for (const YAML::Node& cell : root["cells"]) {
            names << QString::fromStdString(cell["name"].as<std::string>());
            if (names.last() == cellName || cellName.isEmpty())
                kept.push_back(cell);
        }
        if (kept.size() != 1)
            throw InputError("it has no one cell '" + cellName + "'; its cells are: " + names.join(", "));
        root["cells"] = kept;
        // AORTA refuses a reference cell that is gone, and takes a lone cell as its own reference.
        if (std::as_const(root)["confound"])
            root["confound"].remove("baseline_cell");
        if (trials)
            root["trials"] = *trials;
        YAML::Emitter out;
        emitKeepingQuotes(out, root, 0);
        return QByteArray(out.c_str()) + '\n';
    } catch (const YAML::Exception& error) {
        throw InputError(QString::fromUtf8(error.what()));
    }
}

} // namespace nightjar
