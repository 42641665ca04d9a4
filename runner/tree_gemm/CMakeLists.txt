# The GPU kernels are listed in cmake/GpuBackends.cmake.
nightjar_add_room(runner_tree_gemm USES runner_base)
target_compile_options(runner_tree_gemm PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
