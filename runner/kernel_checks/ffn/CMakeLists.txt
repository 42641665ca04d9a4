add_library(runner_ffn_check STATIC ffn_check.cpp layer.cpp reference.cpp tally.cpp)
target_link_libraries(runner_ffn_check PUBLIC runner_core runner_diff runner_fixed_tree runner_matrices)
