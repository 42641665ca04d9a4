#include "models/readers/traces/kernel_names.h"

#include <QRegularExpression>

#include <cxxabi.h>

#include <cstdlib>

namespace nightjar {
namespace {

QString demangledKernel(const QString& name) {
    if (!name.startsWith("_Z"))
        return name;
    const std::unique_ptr<char, decltype(&std::free)> text(
        abi::__cxa_demangle(name.toUtf8().constData(), nullptr, nullptr, nullptr), std::free);
    return text ? QString::fromUtf8(text.get()) : name;
}

QString withoutUnnamedScopes(const QString& name) {
    return demangledKernel(name).remove("(anonymous namespace)::").remove("<unnamed>::");
}

bool isCopyLabel(const QString& name) {
    return name.startsWith("Memcpy") || name.startsWith("Memset") || name.startsWith("Memory copy");
}

/// What stands outside all brackets, up to the parameters.
QString outsideBrackets(const QString& name) {
    QString outside;
    int depth = 0;
    for (const QChar character : name) {
        if (character == '(' && depth == 0)
            break;
        if (character == '<')
            ++depth;
        else if (character == '>' && depth > 0)
            --depth;
        else if (depth == 0)
            outside += character;
    }
    return outside.trimmed();
}

} // namespace

QString plainKernelName(const QString& name) {
    if (isCopyLabel(name))
        return name;
    const QString full = withoutUnnamedScopes(name);
    const QString plain = outsideBrackets(full);
    const bool hasReturnType = plain.startsWith("void ") || plain.startsWith("std::enable_if");
    return plain.isEmpty() ? full : hasReturnType ? plain.section(' ', -1) : plain;
}

QString shortKernelName(const QString& name) {
    static const QRegularExpression operation(
        R"(\b(?!gpu_|Binary|AUnary|BUnary)(\w*Functor\w*|\w+_kernel_(?:cuda|impl)|\w+KernelImpl|\w+Ops|\w+_functor|cutlass_\w+)\b)");
    QString plain = plainKernelName(name);
    if (!plain.startsWith("at::native::") && !plain.startsWith("cutlass::"))
        return plain;
    QString detail = operation.match(demangledKernel(name).section('<', 1)).captured();
    if (detail.startsWith("cutlass_"))
        return detail;
    const QString general = plain.startsWith("at::") ? plain.section("::", -1) : plain;
    return detail.isEmpty() ? general : general + " (" + detail + ')';
}

QString kernelIdentity(const QString& name) {
    static const QRegularExpression spelling(R"(^void |\((?:unsigned )?(?:int|long|bool)\)|(?<=\d)u?l?\b|\s)");
    return stableOperatorName(withoutUnnamedScopes(name)).remove(spelling).replace("true", "1").replace("false", "0");
}

QString kernelFamily(const QString& name) {
    constexpr auto anyCase = QRegularExpression::CaseInsensitiveOption;
    static const QRegularExpression attention("flash|fmha|attn|attention|sdpa", anyCase);
    static const QRegularExpression convolution("conv(?!ert)|fprop|dgrad|wgrad|implicit_gemm|winograd", anyCase);
    static const QRegularExpression product("gemm|gemv|nvjet|^Cijk_|matmul|splitKreduce", anyCase);
    static const QRegularExpression numbers(R"(_?\d+(x\d+)*)");
    QString brief = shortKernelName(stableOperatorName(name));
    if (partOfKernel(name) != StepPart::Compute)
        return brief;
    const QString telling = brief.startsWith("cutlass::") ? demangledKernel(name) : brief;
    if (attention.match(telling).hasMatch())
        return "attention";
    if (convolution.match(telling).hasMatch())
        return "convolutions";
    return product.match(telling).hasMatch() ? "matrix products" : brief.remove(numbers);
}

QString stableOperatorName(const QString& name) {
    static const QRegularExpression numbering(R"(_\d+$)");
    return name.startsWith("triton_") ? QString(name).remove(numbering) : name;
}

StepPart partOfKernel(const QString& name) {
    static const QRegularExpression collective("nccl|rccl|msccl|^gloo:|nvshmem|deep_ep|cross_device_reduce|all_?reduce|"
                                               "all_?gather|reduce_?scatter|all_?to_?all",
                                               QRegularExpression::CaseInsensitiveOption);
    if (isCopyLabel(name) || name.startsWith("__amd_rocclr_copy") || name.startsWith("__amd_rocclr_fill"))
        return StepPart::Copy;
    return collective.match(plainKernelName(name)).hasMatch() ? StepPart::Communication : StepPart::Compute;
}

} // namespace nightjar
