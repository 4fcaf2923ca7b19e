# Builds the dashboard's files into berth_api, as they are.
set(dashboard ${PROJECT_SOURCE_DIR}/api/dashboard)
file(GLOB_RECURSE dashboard_files CONFIGURE_DEPENDS RELATIVE ${dashboard}
     ${dashboard}/*.html ${dashboard}/*.js ${dashboard}/*.css ${dashboard}/*.svg)
list(JOIN dashboard_files "," dashboard_list)
list(TRANSFORM dashboard_files PREPEND ${dashboard}/)
add_custom_command(OUTPUT dashboard_files.c
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${dashboard} -DFILES=${dashboard_list} -DOUTPUT=dashboard_files.c
                           -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
                   DEPENDS ${dashboard_files} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake VERBATIM)
target_sources(berth_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/dashboard_files.c)
