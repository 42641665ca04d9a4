cmake_minimum_required(VERSION 3.25)
project(Nightjar VERSION 0.1.0 LANGUAGES CXX)

option(NIGHTJAR_BUILD_APP "Build the window and its command line; off builds the runner alone, without Qt" ON)
option(NIGHTJAR_BUILD_TESTS "Build the tests and benchmarks" ON)
option(NIGHTJAR_QUICK "Trade the application's speed for that of rebuilding it" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_program(NIGHTJAR_CCACHE ccache)
if(NIGHTJAR_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${NIGHTJAR_CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${NIGHTJAR_CCACHE})
endif()

# Every target links this: includes are spelled from the repository root.
add_library(nightjar_options INTERFACE)
target_include_directories(nightjar_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(nightjar_options INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual>)

include(cmake/Rooms.cmake)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_subdirectory(runner)

if(NIGHTJAR_BUILD_APP)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Core Concurrent DBus Network Widgets Svg Charts Test)
    include(cmake/QuickBuild.cmake)
    add_subdirectory(models)
    add_subdirectory(views)
    add_subdirectory(app)
endif()

add_subdirectory(packaging)

if(NIGHTJAR_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
