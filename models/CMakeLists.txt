find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(nightjar_models STATIC ${sources})
nightjar_batch_by_folder(nightjar_models)
set_target_properties(nightjar_models PROPERTIES AUTOMOC ON)
target_link_libraries(nightjar_models
    PUBLIC nightjar_options Qt6::Core
    PRIVATE Qt6::Concurrent Qt6::Network LibArchive::LibArchive ZLIB::ZLIB
        nlohmann_json::nlohmann_json OpenSSL::Crypto SQLiteCpp SQLite::SQLite3
        $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

# Qt asks for -fPIC, under which GCC would inline no function that has a name outside its file.
target_compile_options(nightjar_models PUBLIC -fno-semantic-interposition)

# Its inner loop is vectorised only where a comparison need not trap.
set_source_files_properties(detection/staircase.cpp PROPERTIES
    COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math" SKIP_UNITY_BUILD_INCLUSION ON)

# Every imported byte passes through these. At -O2 the lexer calls a function for each, and the counting is not vectorised.
set_source_files_properties(formats/json_parser.cpp formats/json_splitter.cpp formats/text_position.cpp PROPERTIES
    COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>" SKIP_UNITY_BUILD_INCLUSION ON)

# Cached fits are valid only for the code that made them, so any change to it gives the cache new keys.
file(GLOB detector_files CONFIGURE_DEPENDS detection/* analysis/statistics.* findings/fit_cache.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${detector_files})
set(detector_digest "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_CXX_FLAGS}")
foreach(path IN LISTS detector_files)
    file(SHA256 ${path} file_digest)
    string(SHA256 detector_digest "${detector_digest}${file_digest}")
endforeach()
set_source_files_properties(findings/fit_cache.cpp PROPERTIES
    COMPILE_DEFINITIONS NIGHTJAR_DETECTOR_DIGEST="${detector_digest}" SKIP_UNITY_BUILD_INCLUSION ON)

# Compiled in, so that an installed program needs no data folder.
set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB data_files CONFIGURE_DEPENDS ${resources}/schema/*.sql ${resources}/sample/*.json)
qt_add_resources(nightjar_models data PREFIX / BASE ${resources} FILES ${data_files})
