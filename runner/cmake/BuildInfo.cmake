# Writes OUTPUT, a source file that names VERSION, BACKENDS and the commit of the folder SOURCE, unless it already does.
cmake_minimum_required(VERSION 3.25)
set(commit "")
if(EXISTS ${SOURCE}/.git) # An unpacked archive may lie within another project's repository.
    execute_process(COMMAND git -C ${SOURCE} rev-parse --short HEAD
        OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
set(shown_commit "${commit}")
if(commit STREQUAL "")
    set(shown_commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "runner/base/build_info.h"
std::string_view nightjar::runner::built_commit() { return "@commit@"; }
std::string nightjar::runner::version_text(const std::string& program) {
    return program + " @VERSION@\ncommit: @shown_commit@\nbackends: @BACKENDS@";
}
]])
