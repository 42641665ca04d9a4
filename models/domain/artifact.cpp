#include "models/domain/artifact.h"

#include "models/domain/overloaded.h"
#include "models/domain/wording.h"

#include <QRegularExpression>

#include <algorithm>

namespace nightjar {

const Provenance& Artifact::provenance() const {
    return std::visit([](const auto& one) -> const Provenance& { return one.provenance; }, content);
}

QString Artifact::kind() const {
    return std::visit(Overloaded{[](const ParitySweep&) { return parityReportKind; },
                                 [](const KernelCheck&) { return kernelCheckKind; },
                                 [](const OtherArtifact& other) { return other.kind; }},
                      content);
}

QString Artifact::noun() const {
    if (check() != nullptr)
        return check()->isDiff() ? "tensor diff"
                                 : (check()->name == "streamk" ? "Stream-K" : check()->name.toUpper()) + " check";
    return sweep() != nullptr ? "parity sweep" : kind();
}

QString Artifact::title() const {
    // Another kind is a name from the file, whose case matters.
    return check() != nullptr || sweep() != nullptr ? capitalised(noun()) : noun();
}

QString Artifact::label() const {
    if (const KernelCheck* own = check(); own != nullptr && own->isDiff() && !own->cases.empty()) {
        const Diagnosis diagnosis = own->cases.front().diagnosis.value_or(Diagnosis());
        return diagnosis.first.section('/', -1) + " against " + diagnosis.second.section('/', -1);
    }
    QStringList words{provenance().project, provenance().gpu(),
                      provenance().local ? "Nightjar's runner" : provenance().commitLabel()};
    const QString label = dotted(std::move(words));
    return label.isEmpty() ? source.section('/', -1) : label;
}

qint64 Artifact::mainDocumentId() const {
    const auto found = std::ranges::find_if(parts, [](const ArtifactPart& part) { return part.documentId != 0; });
    return found == parts.end() ? 0 : found->documentId;
}

bool looksLikeArtifactName(const QString& text) {
    static const QRegularExpression name("^A-[0-9a-f]+$", QRegularExpression::CaseInsensitiveOption);
    return name.match(text).hasMatch();
}

} // namespace nightjar
