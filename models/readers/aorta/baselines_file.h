#pragma once

#include "models/core/build.h"

namespace nightjar {

/// From the first few thousand characters.
bool beginsLikeBaselines(const QString& head);

/// Throws InputError, naming the line.
Baselines readBaselines(const std::string& yaml);

struct SuggestedCell {
    QString cell;
    std::vector<Bound> bounds{};
    QStringList remarks{};
};

/// A regression_baselines.yaml in which every cell is expected to pass. The remarks become comments.
QByteArray baselinesYaml(const QStringList& heading, const std::vector<SuggestedCell>& cells);

} // namespace nightjar
