#include "models/experiments/command_text.h"

#include "models/core/wording.h"
#include "models/experiments/recipe.h"

#include <QRegularExpression>

namespace nightjar {
namespace {

bool matchesWhole(const QString& text, const char* pattern) {
    return QRegularExpression(QRegularExpression::anchoredPattern(QString::fromLatin1(pattern))).match(text).hasMatch();
}

} // namespace

int ranksOf(const Result& result) {
    constexpr double mostRanks = 1 << 20;
    if (const auto worldSize = result.value("world_size"); worldSize && *worldSize >= 1 && *worldSize <= mostRanks)
        return static_cast<int>(*worldSize);
    if (result.entry.endsWith("_8gpu"))
        return 8;
    return matchesWhole(result.entry, "training_ddp|training_fsdp|race|llm_determinism") ? 2 : 1;
}

QString shellText(const QStringList& arguments) {
    QStringList words;
    for (const QString& argument : arguments) {
        const bool isBareWord = matchesWhole(argument, "[A-Za-z0-9_.,:/=+-]+");
        words << (isBareWord ? argument : '\'' + singleLine(argument).replace('\'', "'\\''") + '\'');
    }
    return words.join(' ');
}

QStringList pinCommands(const Build& build) {
    QStringList lines;
    if (isCommitId(build.headSha))
        lines << "git checkout " + build.headSha;
    if (matchesWhole(build.aortaVersion, "[0-9][A-Za-z0-9.+]*")) {
        lines << shellText({"pip", "install", "--pre", "amd-aorta[hw-queue]==" + build.aortaVersion, "-f",
                            "https://github.com/ROCm/aorta/releases/expanded_assets/dev-wheels"});
    }
    return lines;
}

QStringList originalCommands(const Build& build, const Result& result) {
    if (!isPlainRecipePath(result.recipe) || build.local)
        return {};
    QStringList lines = pinCommands(build);
    const int ranks = ranksOf(result);
    const QString program =
        ranks > 1 ? QString("torchrun --standalone --nproc_per_node=%1 \"$(which aorta)\"").arg(ranks) : "aorta";
    lines << program + ' ' +
                 shellText({"sweep", "run", "--recipe", result.recipe, "--output-dir", "triage_results", "--strict"});
    return lines;
}

} // namespace nightjar
