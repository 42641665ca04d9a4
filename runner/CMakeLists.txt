find_library(NIGHTJAR_OPENBLAS_LIBRARY openblas REQUIRED)
find_path(NIGHTJAR_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas REQUIRED)

# Everything that needs neither a matrix library nor a GPU.
add_library(runner_core STATIC
    checks/fault_injector.cpp
    checks/logits_agreement.cpp
    nn/random_stream.cpp
    nn/transformer.cpp
    nn/transformer_weights.cpp
    report/atomic_file.cpp
    report/npy.cpp
    workloads/catalog.cpp
    workloads/gpu_smoke.cpp
    workloads/inference_checks.cpp
    workloads/inference_offline.cpp)
target_link_libraries(runner_core PUBLIC nightjar_options fmt::fmt)

add_library(runner_supervisor STATIC
    cli/devices_command.cpp
    cli/list_command.cpp
    cli/run_command.cpp
    report/nightly_report.cpp
    report/run_result.cpp
    supervisor/child_process.cpp
    supervisor/narrator.cpp
    supervisor/stop_request.cpp
    supervisor/supervisor.cpp
    supervisor/worker_launcher.cpp)
target_compile_definitions(runner_supervisor PUBLIC NIGHTJAR_RUNNER_VERSION="${PROJECT_VERSION}")
target_link_libraries(runner_supervisor PUBLIC runner_core runner_protocol PRIVATE nlohmann_json::nlohmann_json)

add_library(runner_protocol STATIC protocol/wire.cpp)
target_link_libraries(runner_protocol PUBLIC nightjar_options PRIVATE nlohmann_json::nlohmann_json)

add_executable(nightjar-runner cli/main.cpp)
target_link_libraries(nightjar-runner PRIVATE runner_supervisor CLI11::CLI11)

# Nothing here is timed, and optimising the JSON and command-line templates only lengthens the build.
foreach(target runner_supervisor runner_protocol nightjar-runner)
    target_compile_options(${target} PRIVATE -O0)
endforeach()

add_library(runner_cpu_device STATIC backends/cpu/cpu_device.cpp backends/cpu/host_info.cpp backends/cpu/openblas.cpp)
target_include_directories(runner_cpu_device SYSTEM PRIVATE ${NIGHTJAR_OPENBLAS_INCLUDE_DIR})
# At -O2 GCC leaves the BF16 conversion loops unvectorised.
target_compile_options(runner_cpu_device PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
target_link_libraries(runner_cpu_device PUBLIC nightjar_options PRIVATE ${NIGHTJAR_OPENBLAS_LIBRARY})

# A backend is a library runner_backend_<name> that defines backends/backend.h.
add_library(runner_backend_cpu STATIC backends/cpu/cpu_backend.cpp)
target_link_libraries(runner_backend_cpu PUBLIC runner_cpu_device)
include(cmake/GpuBackends.cmake)
set(backends cpu)
foreach(backend cuda hip)
    if(TARGET runner_backend_${backend})
        list(APPEND backends ${backend})
    endif()
endforeach()
message(STATUS "Runner backends: ${backends}")

add_library(runner_worker OBJECT worker/main.cpp)
target_link_libraries(runner_worker PUBLIC runner_core runner_protocol runner_cpu_device)
foreach(backend IN LISTS backends)
    add_executable(nightjar-worker-${backend})
    target_link_libraries(nightjar-worker-${backend} PRIVATE runner_worker runner_backend_${backend})
    add_dependencies(nightjar-runner nightjar-worker-${backend})
endforeach()

# For tests and packaging: each of these has a worker, which must be installed beside nightjar-runner.
set(NIGHTJAR_RUNNER_BACKENDS ${backends} PARENT_SCOPE)
