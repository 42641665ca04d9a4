#pragma once

#include <QMap>
#include <QStringList>

#include <optional>
#include <vector>

namespace nightjar {

inline const QString parityReportKind = QStringLiteral("qwen3_next_distributed_logprob_parity");

/// One launch of a sweep.
struct ParitySetting {
    QString name;
    QMap<QString, QString> variables; ///< an empty value was not set
};

/// One tensor that every rank hashed under every setting.
struct ParityPoint {
    QString name;
    std::vector<int> digestsPerRank; ///< distinct digests over the settings; 1 is invariant

    bool varies() const;
    /// The plain NCCL all-reduce, which is meant to vary: it shows that the settings changed the order of addition.
    bool isControl() const;
};

/// A flag that the report states about itself.
struct ParityFlag {
    QString name;
    bool value = false;
};

struct ParityReport {
    qint64 id = 0;
    QStringList commits; ///< several when the launches disagree
    bool treeDirty = false;
    QMap<QString, QString> environment;
    std::vector<ParitySetting> settings;
    std::vector<ParityPoint> points; ///< in model order
    std::vector<ParityFlag> flags;
    QString source;

    std::optional<bool> flag(const QString& name) const;
    const ParityPoint* control() const;
    int rankCount() const;
    QString gpu() const { return environment.value("gpu"); }
};

/// Where a point lies in the model. Unknown points come last.
int modelOrder(const QString& point);

} // namespace nightjar
