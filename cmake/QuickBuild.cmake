# With NIGHTJAR_QUICK, the application and its tests compile in small batches, unoptimised, from precompiled headers.
# The runner stays as it is, since its tests compute.
if(NIGHTJAR_QUICK)
    set(core_headers
        <algorithm> <chrono> <functional> <map> <optional> <ranges> <set> <span> <variant> <nlohmann/json.hpp>
        <QDateTime> <QDir> <QFuture> <QHash> <QMap> <QProcess> <QRegularExpression> <QSet> <QTimer> <QUrl>)
    set(widgets_headers ${core_headers} <QtWidgets>)
    set(tests_headers ${widgets_headers} <gmock/gmock.h>)
    find_package(GTest REQUIRED)
    foreach(kind core widgets tests)
        file(CONFIGURE OUTPUT precompiled_${kind}.cpp CONTENT "")
        add_library(nightjar_precompiled_${kind} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled_${kind}.cpp)
        target_precompile_headers(nightjar_precompiled_${kind} PRIVATE ${${kind}_headers})
        target_link_libraries(nightjar_precompiled_${kind} PRIVATE nightjar_options Qt6::Core)
        target_compile_options(nightjar_precompiled_${kind} PRIVATE -O0 -fno-semantic-interposition)
        set_target_properties(nightjar_precompiled_${kind} PROPERTIES UNITY_BUILD OFF)
    endforeach()
    target_link_libraries(nightjar_precompiled_widgets PRIVATE Qt6::Widgets)
    target_link_libraries(nightjar_precompiled_tests PRIVATE Qt6::Widgets GTest::gmock)
endif()

# `kind` is core, widgets or tests.
function(nightjar_build_quickly kind)
    if(NIGHTJAR_QUICK)
        foreach(target IN LISTS ARGN)
            set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 8)
            # As for a library: a header that was compiled with -fPIC does not serve -fPIE.
            target_compile_options(${target} PRIVATE -O0 -fPIC)
            target_precompile_headers(${target} REUSE_FROM nightjar_precompiled_${kind})
        endforeach()
    endif()
endfunction()
