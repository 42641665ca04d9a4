add_library(runner_test_support STATIC support/runner_process.cpp)
target_link_libraries(runner_test_support PUBLIC nightjar_options nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
# Optimising the test macros takes longer than it saves.
target_compile_options(runner_test_support PUBLIC -O0)

# Compiles SOURCES once, and links them with each backend in turn, as runner_<backend>_<name>.
function(nightjar_add_backend_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_library(runner_any_${name} OBJECT ${arg_SOURCES})
    target_link_libraries(runner_any_${name} PUBLIC runner_test_support ${arg_LIBRARIES})
    foreach(backend IN LISTS NIGHTJAR_RUNNER_BACKENDS)
        set(target runner_${backend}_${name})
        add_executable(${target})
        target_link_libraries(${target} PRIVATE runner_any_${name} ${arg_LIBRARIES} runner_backend_${backend})
        add_dependencies(${target} nightjar-runner)
        gtest_discover_tests(${target} TEST_PREFIX runner.${backend}. DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
    endforeach()
endfunction()

# Evaluated twice for every parameter, so it is optimised.
add_library(runner_paper_loss STATIC nn/paper_loss.cpp)
target_link_libraries(runner_paper_loss PUBLIC runner_core)

nightjar_add_backend_tests(tests
    SOURCES
        backends/device_test.cpp
        backends/training_ops_test.cpp
        nn/gradient_test.cpp
        nn/transformer_test.cpp
        workloads/cells_test.cpp
        workloads/ranked_cells_test.cpp
    LIBRARIES runner_core runner_cpu_device runner_paper_loss)

# The rest needs no GPU, and runs once.
target_sources(runner_cpu_tests PRIVATE
    backends/bf16_test.cpp
    checks/logits_agreement_test.cpp
    cli/commands_test.cpp
    nn/random_stream_test.cpp
    parity/judgement_test.cpp
    parity/sweep_test.cpp
    protocol/wire_test.cpp
    ranks/launcher_test.cpp
    ranks/rank_watch_test.cpp
    report/report_test.cpp
    supervisor/supervisor_test.cpp
    workloads/default_scale_test.cpp
    workloads/statistics_test.cpp
    workloads/wrong_collective_test.cpp
    workloads/wrong_kernel_test.cpp)
target_link_libraries(runner_cpu_tests PRIVATE runner_supervisor)
target_compile_definitions(runner_cpu_tests PRIVATE NIGHTJAR_TWO_HOSTS="${CMAKE_CURRENT_SOURCE_DIR}/ranks/two_hosts")

add_subdirectory(kernel_checks/quantised)
add_subdirectory(parity/model)
add_subdirectory(kernel_checks/framework)
add_subdirectory(diff)
add_subdirectory(tree_gemm)
