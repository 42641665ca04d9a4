#pragma once

#include "models/repro/attempt.h"

namespace nightjar {

class NativeAttempt : public Attempt {
    Q_OBJECT

public:
    NativeAttempt(const RunPlan& plan, const Environment& environment, QString reportPath);

    void start() override;
    QStringList command() const override;

private:
    AttemptEnd endOf(const ChildExit& exit) const;

    const RunPlan& m_plan;
    const Environment& m_environment;
    QString m_reportPath;
    RunProgress m_progress;
};

} // namespace nightjar
