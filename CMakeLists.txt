cmake_minimum_required(VERSION 3.18)
project(berth VERSION 0.1.0 LANGUAGES C)

set(BERTH_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
option(BERTH_TESTS "Build the tests" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
                    -Wno-format-nonliteral -Wno-missing-field-initializers -fstack-protector-strong)
if(BERTH_SANITIZE)
    add_compile_options(-fsanitize=${BERTH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${BERTH_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(package glib-2.0 libcjson libmicrohttpd hiredis libcurl libsodium gnutls expat jemalloc libsystemd libarchive)
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
endforeach()
find_library(libcsv csv REQUIRED) # it has no pkg-config file
find_library(libwslay wslay REQUIRED) # nor has this

include(cmake/layer.cmake)

# Each layer may include and link only what it names, and what those name in turn.
set(BERTH_INNER_LAYERS base/archive base/json base/stream base/client protocol/http cli/sim cli/yarn)
berth_layer(base PkgConfig::glib-2.0 PkgConfig::libsodium PkgConfig::libsystemd m)
berth_layer(base/archive base PkgConfig::libarchive)
berth_layer(base/json base PkgConfig::libcjson)
berth_layer(base/stream base/json ${libwslay})
berth_layer(base/client base/stream PkgConfig::libcurl)
berth_layer(protocol base)
berth_layer(protocol/http protocol base/json)
berth_layer(storage base PkgConfig::hiredis PkgConfig::gnutls Threads::Threads)
berth_layer(service/model protocol)
berth_layer(service/scheduler service/model)
berth_layer(service/replica service/scheduler storage)
berth_layer(api service/replica protocol/http base/client PkgConfig::libmicrohttpd)
berth_layer(agent protocol/http base/archive base/client ${CMAKE_DL_LIBS} Threads::Threads)
berth_layer(cli/sim service/scheduler ${libcsv})
berth_layer(cli/yarn service/model base/json PkgConfig::expat)
berth_layer(cli api agent base/client cli/sim cli/yarn)

include(cmake/embedded.cmake)
berth_embed(dashboard_files api/dashboard/src *.html *.js *.css *.svg)
berth_embed(openapi_files api openapi.json)

# The searches are written for the vectoriser. Without fused operations every processor gives the same scores.
target_compile_options(berth_scheduler PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3> -fno-trapping-math -ffp-contract=off)

add_executable(berth cli/main.c)
target_link_libraries(berth PRIVATE berth_cli)
# A request's JSON is dozens of small allocations, more than glibc caches for a thread. Sanitizers bring their own malloc.
# Only the libraries call it by name, so the linker must be told to keep it.
if(NOT BERTH_SANITIZE)
    target_link_libraries(berth PRIVATE -Wl,--push-state,--no-as-needed ${jemalloc_LINK_LIBRARIES} -Wl,--pop-state)
endif()

include(cmake/install.cmake)

if(BERTH_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
