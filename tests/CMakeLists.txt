find_package(GTest REQUIRED)
include(GoogleTest)

# Only the programs that ship belong in bin/.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_subdirectory(runner)
