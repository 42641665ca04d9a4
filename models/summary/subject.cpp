#include "models/summary/subject.h"

namespace nightjar {

std::vector<const Result*> BuildSubject::rows() const {
    if (!cell.isEmpty())
        return {build->find(cell)};
    std::vector<const Result*> all;
    all.reserve(build->results.size());
    for (const Result& result : build->results)
        all.push_back(&result);
    return all;
}

} // namespace nightjar
