add_library(runner_paper_gemm STATIC paper_gemm.cpp)
target_link_libraries(runner_paper_gemm PUBLIC nightjar_options)

nightjar_add_backend_tests(tree_gemm_tests
    SOURCES
        tree_gemm_test.cpp
    LIBRARIES runner_paper_gemm)

target_sources(runner_cpu_tree_gemm_tests PRIVATE bench_test.cpp)
target_link_libraries(runner_cpu_tree_gemm_tests PRIVATE runner_gemm_bench runner_protocol)
