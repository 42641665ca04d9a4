#include "models/core/parallel.h"

#include <QThread>
#include <QtConcurrentMap>

#include <numeric>
#include <vector>

namespace nightjar {

void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& work) {
    if (count == 1)
        return work(0);
    std::vector<std::size_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    QtConcurrent::blockingMap(indices, work);
}

void forEachPartInParallel(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
    const std::size_t parts = std::min<std::size_t>(count, QThread::idealThreadCount());
    forEachInParallel(parts, [&](std::size_t part) { work(count * part / parts, count * (part + 1) / parts); });
}

} // namespace nightjar
