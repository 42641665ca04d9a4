#include "models/analysis/parity_judgement.h"

#include "models/domain/wording.h"

#include <algorithm>

namespace nightjar {
namespace {

std::pair<ParityVerdict, QString> decideParity(const ParityReport& report, const QStringList& varying) {
    using enum ParityVerdict;
    const QString settings = counted(std::ssize(report.settings), "setting");
    const ParityPoint* control = report.control();
    const auto tested = std::ssize(report.points) - (control != nullptr ? 1 : 0);
    if (!varying.isEmpty()) {
        return {Fail, counted(varying.size(), "point") + " gave different bits across " + settings + ", first " +
                          varying.first() + '.'};
    }
    if (report.flag("tp4_equals_tp1") == false)
        return {Fail, "The report says that the logprobs on four ranks differ from those on one."};
    if (tested == 0)
        return {Inconclusive, "The report has no points to test."};
    if (report.settings.size() < 2)
        return {Inconclusive, "With " + settings + " there is nothing to compare."};
    if (control == nullptr)
        return {Inconclusive, "There is no control, so nothing shows that the settings changed the order of addition."};
    if (!control->varies())
        return {Inconclusive, "The control never varied, so the settings may not have changed the order of addition."};
    return {Pass, (tested == 1 ? QString("The one point") : "All " + counted(tested, "point")) +
                      " kept the same bits across " + settings + ", while the control gave " +
                      counted(std::ranges::max(control->digestsPerRank), "different result") + '.'};
}

} // namespace

ParityJudgement judgeParity(const ParityReport& report) {
    ParityJudgement judgement;
    for (const ParityPoint& point : report.points) {
        if (point.varies() && !point.isControl())
            judgement.varyingPoints << point.name;
    }
    std::tie(judgement.verdict, judgement.reason) = decideParity(report, judgement.varyingPoints);

    if (report.treeDirty)
        judgement.warnings << "The source tree was dirty, so the commit does not identify the code that ran.";
    if (report.commits.size() > 1)
        judgement.warnings << "The launches mix " + counted(report.commits.size(), "commit") + '.';
    if (report.flag("full_logits_match_gathered") == false)
        judgement.warnings << "The unsharded logits differ from the gathered shards.";
    const auto stated = report.flag("passed");
    if (stated && *stated != (judgement.verdict == ParityVerdict::Pass)) {
        judgement.warnings << QString("The report says passed: %1, but its evidence gives the verdict %2.")
                                  .arg(*stated ? "true" : "false", nameOf(judgement.verdict));
    }
    return judgement;
}

QString meaningOfFlag(const QString& name) {
    static const QMap<QString, QString> meanings{
        {"deterministic_points_invariant", "Every point but the control has one digest on each rank."},
        {"tp4_equals_tp1", "Logprobs computed on four ranks equal those on one, bit for bit."},
        {"nccl_all_reduce_varies", "The control varies, as it should."},
        {"entropy_tp4_equals_tp1", "Normally false: four ranks group the entropy's sum differently from one."},
        {"full_logits_match_gathered", "The unsharded logits equal the gathered shards."},
        {"passed", "The report's own verdict, which ignores the control."}};
    return meanings.value(name);
}

} // namespace nightjar
