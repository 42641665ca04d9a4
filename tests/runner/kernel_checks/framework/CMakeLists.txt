# The check command with its gemm and ffn checks. These run on each backend.
nightjar_add_backend_tests(check_tests
    SOURCES
        ../ffn/ffn_check_test.cpp
        ../gemm/gemm_check_test.cpp)

target_sources(runner_cpu_check_tests PRIVATE
    ../../parity/model/thread_ranks.cpp
    ../ffn/reference_test.cpp
    ../ffn/wrong_layer_test.cpp
    ../gemm/wrong_gemm_test.cpp
    check_command_test.cpp)
target_link_libraries(runner_cpu_check_tests PRIVATE runner_ffn_check runner_gemm_check runner_supervisor)
