# berth_embed(TABLE FOLDER PATTERN...) builds the files under FOLDER that match into berth_api, as they are.
function(berth_embed table folder)
    set(folder ${PROJECT_SOURCE_DIR}/${folder})
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
    list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${patterns})
    list(JOIN files "," names)
    list(TRANSFORM files PREPEND ${folder}/)
    add_custom_command(OUTPUT ${table}.c
                       COMMAND ${CMAKE_COMMAND} -DTABLE=${table} -DFOLDER=${folder} -DFILES=${names} -DOUTPUT=${table}.c
                               -P ${script}
                       DEPENDS ${files} ${script} VERBATIM)
    target_sources(berth_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${table}.c)
endfunction()
