pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

# berth_suite(FOLDER) makes the Criterion tests under FOLDER the program <FOLDER>-tests.
function(berth_suite folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_executable(${folder}-tests ${sources})
    target_link_libraries(${folder}-tests PRIVATE test_support)
    add_dependencies(${folder}-tests berth)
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

# The plain scheduler, and the scripted cluster in which it judges the tuned one.
file(GLOB_RECURSE oracle CONFIGURE_DEPENDS oracle/*.c)
add_library(test_oracle STATIC ${oracle})
target_link_libraries(test_oracle PUBLIC berth_scheduler)
target_include_directories(test_oracle PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit-tests PRIVATE test_oracle)
add_executable(soak soak/main.c)
target_link_libraries(soak PRIVATE test_oracle)

# What the agent loads in place of NVIDIA's library, from the folder that BERTH_NVML_DIR names.
add_library(nvml_stand_in MODULE fixtures/nvml/nvml.c)
set_target_properties(nvml_stand_in PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY nvml)
target_compile_options(nvml_stand_in PRIVATE -Wno-missing-prototypes)
target_compile_definitions(integration-tests PRIVATE BERTH_NVML_DIR="${CMAKE_CURRENT_BINARY_DIR}/nvml")
add_dependencies(integration-tests nvml_stand_in manual)

# A directory server for the agent to preload. It is not sanitized, as it comes before the sanitizer's own library.
add_library(name_service_stand_in MODULE fixtures/name_service/name_service.c)
set_target_properties(name_service_stand_in PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
target_compile_definitions(integration-tests PRIVATE BERTH_NAME_SERVICE="$<TARGET_FILE:name_service_stand_in>")
add_dependencies(integration-tests name_service_stand_in)

add_subdirectory(fuzz)
add_subdirectory(bench)
