find_library(NIGHTJAR_OPENBLAS_LIBRARY openblas REQUIRED)
find_path(NIGHTJAR_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

# Everything that needs neither a matrix library nor a GPU.
add_library(runner_core STATIC
    checks/checksum_ledger.cpp
    checks/fault_injector.cpp
    checks/gradient_agreement.cpp
    checks/logits_agreement.cpp
    checks/rank_checks.cpp
    nn/parameter_layout.cpp
    nn/parameters.cpp
    nn/trainable_block.cpp
    nn/trainable_mlp.cpp
    nn/trainable_transformer.cpp
    nn/transformer.cpp
    nn/transformer_weights.cpp
    report/atomic_file.cpp
    report/npy.cpp
    workloads/catalog.cpp
    workloads/default_scale.cpp
    workloads/gpu_smoke.cpp
    workloads/inference_checks.cpp
    workloads/inference_offline.cpp
    workloads/llm_determinism.cpp
    workloads/race.cpp
    workloads/training.cpp)
target_link_libraries(runner_core PUBLIC runner_random nightjar_options fmt::fmt)

add_library(runner_random STATIC nn/mersenne_twister.cpp nn/random_stream.cpp)
target_link_libraries(runner_random PUBLIC nightjar_options Threads::Threads)

add_library(runner_mpi STATIC ranks/mpi.cpp)
target_link_libraries(runner_mpi PUBLIC nightjar_options PRIVATE ${CMAKE_DL_LIBS})
add_library(nightjar-mpi MODULE ranks/mpi_module.cpp)
target_link_libraries(nightjar-mpi PRIVATE nightjar_options MPI::MPI_CXX)
set_target_properties(nightjar-mpi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_library(runner_supervisor STATIC
    kernel_checks/framework/check_artifact.cpp
    parity/judgement.cpp
    report/nightly_report.cpp
    report/parity_folder.cpp
    report/parity_report.cpp
    report/provenance.cpp
    report/run_result.cpp
    report/timestamp.cpp
    supervisor/check_supervisor.cpp
    supervisor/child_process.cpp
    supervisor/narrator.cpp
    supervisor/parity_supervisor.cpp
    supervisor/rank_launch.cpp
    supervisor/rank_watch.cpp
    supervisor/stop_request.cpp
    supervisor/supervisor.cpp
    supervisor/worker_launcher.cpp)
target_compile_definitions(runner_supervisor PUBLIC NIGHTJAR_RUNNER_VERSION="${PROJECT_VERSION}")
target_link_libraries(runner_supervisor
    PUBLIC runner_core runner_protocol
    PRIVATE runner_build_info runner_parity_model nlohmann_json::nlohmann_json)

add_library(runner_protocol STATIC
    kernel_checks/framework/case_json.cpp
    kernel_checks/framework/check_catalog.cpp
    parity/settings.cpp
    protocol/wire.cpp)
target_link_libraries(runner_protocol PUBLIC nightjar_options PRIVATE nlohmann_json::nlohmann_json)

add_executable(nightjar-runner
    cli/bench_command.cpp
    cli/check_command.cpp
    cli/command.cpp
    cli/devices_command.cpp
    cli/diff_command.cpp
    cli/list_command.cpp
    cli/main.cpp
    cli/parity_command.cpp
    cli/run_command.cpp)
target_link_libraries(nightjar-runner PRIVATE
    runner_supervisor runner_build_info runner_diff CLI11::CLI11 nlohmann_json::nlohmann_json)

# Nothing here is timed, and optimising the JSON and command-line templates only lengthens the build.
foreach(target runner_supervisor runner_protocol nightjar-runner)
    target_compile_options(${target} PRIVATE -O0)
endforeach()

add_subdirectory(tensors)
add_subdirectory(diff)
add_subdirectory(tree_gemm)
add_subdirectory(gemm_bench)

add_library(runner_cpu_device STATIC
    backends/cpu/cpu_device.cpp
    backends/cpu/cpu_operations.cpp
    backends/cpu/cpu_training.cpp
    backends/cpu/host_info.cpp
    backends/cpu/openblas.cpp)
target_include_directories(runner_cpu_device SYSTEM PRIVATE ${NIGHTJAR_OPENBLAS_INCLUDE_DIR})
target_link_libraries(runner_cpu_device PUBLIC runner_tree_gemm Threads::Threads PRIVATE ${NIGHTJAR_OPENBLAS_LIBRARY})

# At -O2 GCC leaves the BF16 conversion loops unvectorised.
foreach(target runner_cpu_device nightjar-mpi runner_random)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
endforeach()

# A backend is a library runner_backend_<name> that defines backends/backend.h.
add_library(runner_backend_cpu STATIC backends/cpu/cpu_backend.cpp)
target_link_libraries(runner_backend_cpu PUBLIC runner_cpu_device runner_mpi)
include(cmake/GpuBackends.cmake)
set(backends cpu)
foreach(backend cuda hip)
    if(TARGET runner_backend_${backend})
        list(APPEND backends ${backend})
    endif()
endforeach()
list(JOIN backends " " backend_names)
message(STATUS "Runner backends: ${backend_names}")

# The commit is looked up in every build. A new one recompiles only this file.
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
add_custom_target(runner_build_info_source
    ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info} -DVERSION=${PROJECT_VERSION}
        -DBACKENDS=${backend_names} -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/BuildInfo.cmake
    BYPRODUCTS ${build_info}
    COMMENT "Looking up the commit"
    VERBATIM)
add_library(runner_build_info STATIC ${build_info})
target_link_libraries(runner_build_info PRIVATE nightjar_options)
add_dependencies(runner_build_info runner_build_info_source)

add_subdirectory(kernel_checks/quantised)
add_subdirectory(parity/model)
add_subdirectory(kernel_checks/matrices)
add_subdirectory(kernel_checks/gemm)
add_subdirectory(kernel_checks/ffn)

add_library(runner_worker OBJECT
    worker/bench_job.cpp
    worker/cell_job.cpp
    worker/channel.cpp
    worker/check_job.cpp
    worker/main.cpp
    worker/parity_job.cpp
    worker/rank.cpp)
target_link_libraries(runner_worker PUBLIC runner_core runner_protocol runner_cpu_device runner_mpi runner_parity_model)
target_link_libraries(runner_worker PUBLIC runner_gemm_check runner_ffn_check runner_gemm_bench)
foreach(backend IN LISTS backends)
    add_executable(nightjar-worker-${backend})
    target_link_libraries(nightjar-worker-${backend} PRIVATE runner_worker runner_quantised_checks runner_backend_${backend})
    # RUNPATH and not RPATH, so that LD_LIBRARY_PATH can choose another stack.
    target_link_options(nightjar-worker-${backend} PRIVATE LINKER:--enable-new-dtags)
    # The MPI module counts its meetings in the worker's own variable.
    target_link_options(nightjar-worker-${backend} PRIVATE LINKER:--export-dynamic-symbol=*meetings_entered*)
    add_dependencies(nightjar-runner nightjar-worker-${backend} nightjar-mpi)
endforeach()

# For tests and packaging: each of these has a worker, which must be installed beside nightjar-runner.
set(NIGHTJAR_RUNNER_BACKENDS ${backends} PARENT_SCOPE)
