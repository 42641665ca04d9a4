#pragma once

#include "models/experiments/attempt.h"
#include "models/readers/aorta/run_folder.h"

namespace nightjar {

/// Runs AORTA itself on a target, in four steps: look around, upload the cut recipe, run, collect and clean up.
///
/// All but the run are fixed scripts for `sh -s`, which every kind of prefix passes on unchanged. Values reach them as
/// base64, so nothing imported is ever shell text. The work folder is new each time, so no result can be stale, and it
/// lies in the checkout, the one place that every step is sure to see.
class OriginalAttempt : public Attempt {
    Q_OBJECT

public:
    OriginalAttempt(const RunPlan& plan, const Environment& environment, const Target& target);

    void start() override;
    QStringList command() const override;

protected:
    void endEarly(const AttemptEnd& end) override;

private:
    using Values = QMultiMap<QString, QByteArray>;

    QStringList onTarget(QStringList words) const;
    void runScript(const char* stage, const QMap<QString, QByteArray>& inputs, const char* body,
                   void (OriginalAttempt::*next)());
    void upload();
    void run();
    void collect();
    void finish();

    const RunPlan& m_plan;
    const Environment& m_environment;
    const Target& m_target;
    QString m_workFolder;
    bool m_workFolderExists = false;
    Values m_values; ///< what the scripts have reported so far
    ChildExit m_exit;
    QString m_lastWords;
    std::optional<AttemptEnd> m_earlyEnd;
};

} // namespace nightjar
