# The nvfp4 and streamk checks. Their GPU kernels are listed in cmake/GpuBackends.cmake.
add_library(runner_quantised_cpu_kernels STATIC ../nvfp4/cpu_kernel.cpp ../streamk/cpu_kernel.cpp)
target_link_libraries(runner_quantised_cpu_kernels PUBLIC nightjar_options Threads::Threads)
target_compile_options(runner_quantised_cpu_kernels PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
target_link_libraries(runner_backend_cpu PUBLIC runner_quantised_cpu_kernels)

# It calls the kernels of whichever backend is linked after it.
add_library(runner_quantised_checks STATIC
    ../nvfp4/grouped_gemm.cpp
    ../nvfp4/nvfp4_check.cpp
    ../streamk/protocol.cpp
    ../streamk/streamk_cases.cpp
    ../streamk/streamk_check.cpp
    ../streamk/streamk_gemm.cpp
    problem.cpp
    reference_decoder.cpp
    weights.cpp)
target_link_libraries(runner_quantised_checks PUBLIC runner_core runner_diff)
