add_library(runner_diff STATIC
    arithmetic.cpp
    diagnosis.cpp
    diagnosis_json.cpp
    error_bound.cpp
    exact_rerun.cpp
    file_diff.cpp
    mismatches.cpp
    oracle.cpp
    oracle_evidence.cpp
    oracle_judgement.cpp
    pattern.cpp
    residual.cpp)
target_link_libraries(runner_diff PUBLIC runner_tensors PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# Optimising the JSON templates only lengthens the build.
set_source_files_properties(diagnosis_json.cpp PROPERTIES COMPILE_OPTIONS -O0)
