#pragma once

#include "models/readers/traces/trace.h"

// What can be told from a kernel's name.
namespace nightjar {

/// Demangled, and without return type, template arguments and parameters: "at::native::reduce_kernel".
QString plainKernelName(const QString& name);

/// For people: the plain name and, for one of PyTorch's general kernels, what it does: "reduce_kernel (MeanOps)".
QString shortKernelName(const QString& name);

/// Equal for one kernel, however a profiler spells it and torch.compile numbers it.
QString kernelIdentity(const QString& name);

/// Equal for kernels that may stand in for each other: "matrix products", "attention", or else the short name without
/// its numbers.
QString kernelFamily(const QString& name);

/// Without the number that torch.compile gives to each of its kernels anew.
QString stableOperatorName(const QString& name);

/// Compute, Copy or Communication.
StepPart partOfKernel(const QString& name);

} // namespace nightjar
