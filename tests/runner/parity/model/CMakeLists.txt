find_package(Threads REQUIRED)

# Evaluated twice for every element of a gradient, so it is optimised.
add_library(runner_paper_blocks STATIC paper_blocks.cpp)
target_link_libraries(runner_paper_blocks PUBLIC nightjar_options)

nightjar_add_backend_tests(parity_model_tests
    SOURCES
        ../../ranks/fixed_tree_test.cpp
        blocks_test.cpp
        compute_points_test.cpp
        logprob_test.cpp
        thread_ranks.cpp
    LIBRARIES runner_parity_model runner_paper_blocks Threads::Threads)
