# The GPU kernels are listed in cmake/GpuBackends.cmake.
add_library(runner_tree_gemm STATIC cpu_tree_gemm.cpp tree_gemm.cpp)
target_link_libraries(runner_tree_gemm PUBLIC nightjar_options PRIVATE fmt::fmt)
target_compile_options(runner_tree_gemm PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
