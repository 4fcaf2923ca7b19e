pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

# berth_suite(FOLDER) makes the Criterion tests under FOLDER the program <FOLDER>-tests.
function(berth_suite folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    if(sources)
        add_executable(${folder}-tests ${sources})
        target_link_libraries(${folder}-tests PRIVATE test_support)
        add_dependencies(${folder}-tests berth)
    endif()
endfunction()

file(GLOB_RECURSE support CONFIGURE_DEPENDS support/*.c)
add_library(test_support OBJECT ${support})
target_link_libraries(test_support PUBLIC berth_cli PkgConfig::criterion)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(test_support PUBLIC -Wno-missing-prototypes)
target_compile_definitions(test_support PUBLIC BERTH_PROGRAM="$<TARGET_FILE:berth>"
                                               BERTH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

berth_suite(unit)
berth_suite(integration)
