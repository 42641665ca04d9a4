# The detector's tests assert the bounds on the same scenarios that its benchmark prints.
add_library(nightjar_synthetic STATIC
    detection/real_noise.cpp detection/scenarios.cpp detection/score.cpp detection/synthetic_lane.cpp)
target_link_libraries(nightjar_synthetic PUBLIC nightjar_analysis)
target_link_libraries(analysis_tests PRIVATE nightjar_synthetic)

add_executable(detection_benchmark detection/main.cpp)
target_link_libraries(detection_benchmark PRIVATE nightjar_synthetic CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

add_executable(bisection_benchmark bisection/main.cpp)
target_link_libraries(bisection_benchmark PRIVATE nightjar_experiments)

add_executable(window_benchmark scale/window_benchmark.cpp)
target_link_libraries(window_benchmark PRIVATE nightjar_window Qt6::Test fmt::fmt)
