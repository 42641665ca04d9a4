#include "models/items/side_list_model.h"

#include "models/analysis/selector.h"
#include "models/analysis/versions.h"
#include "models/domain/wording.h"

namespace nightjar {

void SideListModel::show(HistoryPtr history) {
    beginResetModel();
    m_history = std::move(history);
    m_sides.clear();
    for (const Track& track : m_history->tracks()) {
        if (track.lane == localLane)
            continue;
        const BuildList builds = m_history->inLane(track.lane);
        for (const VersionAxis axis : {VersionAxis::Rocm, VersionAxis::Torch}) {
            for (const VersionGroup& group : groupByVersion(builds, axis)) {
                m_sides.push_back({nullptr,
                                   track.lane + ' ' + axisName(axis) + ' ' + group.version + " (" +
                                       counted(std::ssize(group.builds), "build") + ')',
                                   track.lane + ':' + axisName(axis).toLower() + '=' + group.version});
            }
        }
        for (auto index = std::ssize(builds) - 1; index >= 0; --index)
            m_sides.push_back({builds[index]});
    }
    endResetModel();
}

int SideListModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_sides.size());
}

QVariant SideListModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const auto& [build, label, selector] = m_sides.at(index.row());
    if (role == Qt::UserRole)
        return build != nullptr ? exactSelectorFor(*build) : selector;
    if (role == Qt::DisplayRole || role == Qt::EditRole)
        return build != nullptr ? build->lane + ' ' + minuteText(build->generatedAt) + "  " + build->stack.label()
                                : label;
    return {};
}

} // namespace nightjar
