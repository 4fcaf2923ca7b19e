# bench, and two builds of it whose scheduler lacks one thing each.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(bench_objects OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(bench_objects PUBLIC test_oracle)

add_executable(bench EXCLUDE_FROM_ALL)
target_link_libraries(bench PRIVATE bench_objects)

function(bench_variant name)
    add_executable(bench-${name} EXCLUDE_FROM_ALL $<TARGET_PROPERTY:berth_scheduler,SOURCES>)
    target_compile_options(bench-${name} PRIVATE $<TARGET_PROPERTY:berth_scheduler,COMPILE_OPTIONS> ${ARGN})
    target_link_libraries(bench-${name} PRIVATE bench_objects)
    add_dependencies(bench bench-${name})
endfunction()

bench_variant(silent -DLOG_COMPILED_IN=false)
bench_variant(scalar -DBERTH_SCALAR -fno-tree-vectorize)

file(GLOB outside CONFIGURE_DEPENDS outside/*.c)
add_executable(bench-outside EXCLUDE_FROM_ALL ${outside})
target_link_libraries(bench-outside PRIVATE test_support)
add_dependencies(bench-outside berth)
