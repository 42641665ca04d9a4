nightjar_add_room(nightjar_views USES nightjar_workspace)
nightjar_build_quickly(widgets nightjar_views)
set_target_properties(nightjar_views PROPERTIES AUTOMOC ON)
target_link_libraries(nightjar_views PUBLIC Qt6::Widgets PRIVATE Qt6::Charts Qt6::Svg)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB icon_files CONFIGURE_DEPENDS ${resources}/icons/*.svg)
qt_add_resources(nightjar_views icons PREFIX / BASE ${resources} FILES ${icon_files})
