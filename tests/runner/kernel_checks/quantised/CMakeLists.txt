nightjar_add_backend_tests(quantised_tests
    SOURCES
        ../nvfp4/grouped_gemm_test.cpp
        ../nvfp4/nvfp4_check_test.cpp
        ../streamk/streamk_check_test.cpp
        ../streamk/streamk_gemm_test.cpp
        format_test.cpp
    LIBRARIES runner_quantised_checks)
