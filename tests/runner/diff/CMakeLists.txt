# Sums millions of terms, so it is optimised.
add_library(runner_diff_trials STATIC simulated_kernel.cpp trial.cpp)
target_link_libraries(runner_diff_trials PUBLIC runner_diff)

add_executable(runner_diff_tests
    ../tensors/dtype_test.cpp
    ../tensors/readers_test.cpp
    diagnosis_test.cpp
    diff_command_test.cpp
    planted_faults_test.cpp)
target_link_libraries(runner_diff_tests PRIVATE runner_diff_trials runner_test_support)
add_dependencies(runner_diff_tests nightjar-runner)
gtest_discover_tests(runner_diff_tests TEST_PREFIX runner. DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)

add_executable(diagnosis_survey survey.cpp)
target_link_libraries(diagnosis_survey PRIVATE runner_diff_trials fmt::fmt)
