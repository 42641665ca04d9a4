# A room is a folder whose code is one library, and may include only itself and the rooms that it names:
#
#   nightjar_add_room(<target> [FOLDER <folder>] [USES <room>...] [SOURCES <file>...])
#
# FOLDER is by default the current one, and SOURCES all C++ files in it. The rooms that those in USES use come along.
function(nightjar_add_room target)
    cmake_parse_arguments(PARSE_ARGV 1 room "" FOLDER "USES;SOURCES")
    get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}/${room_FOLDER}" ABSOLUTE)
    if(NOT room_SOURCES)
        file(GLOB_RECURSE room_SOURCES CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    endif()
    add_library(${target} STATIC ${room_SOURCES})
    target_link_libraries(${target} PUBLIC nightjar_options ${room_USES})
    nightjar_batch_by_folder(${target})

    file(RELATIVE_PATH allowed ${PROJECT_SOURCE_DIR} ${folder})
    foreach(used IN LISTS room_USES)
        get_target_property(of_used ${used} NIGHTJAR_ROOMS)
        list(APPEND allowed ${of_used})
    endforeach()
    list(REMOVE_DUPLICATES allowed)
    set_target_properties(${target} PROPERTIES NIGHTJAR_ROOMS "${allowed}")

    # Includes are spelled from the root, so the compiler would find any header, and the linker misses inline code.
    file(GLOB_RECURSE checked CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h ${folder}/*.cu ${folder}/*.cuh)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake)
    set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${target}.includes)
    add_custom_command(OUTPUT ${stamp}
        COMMAND ${CMAKE_COMMAND} "-DFILES=${checked}" "-DALLOWED=${allowed}" -DSTAMP=${stamp} -P ${script}
        DEPENDS ${checked} ${script}
        COMMENT "Checking the includes of ${target}"
        VERBATIM)
    target_sources(${target} PRIVATE ${stamp})
endfunction()

# A unity build's batches follow the folders, so that a new file does not shift them all and miss the compiler's cache.
function(nightjar_batch_by_folder target)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP "in_${group}")
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()
