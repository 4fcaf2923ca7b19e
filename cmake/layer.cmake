# berth_layer(FOLDER DEPENDENCY...) makes the sources under FOLDER the library berth_<last part of FOLDER>.
# It leaves out the folders in BERTH_INNER_LAYERS, which are layers of their own within another.
# A dependency is another layer's folder, or anything that target_link_libraries takes.
#
# A layer's headers are reached through an include root of its own, which holds one link to its folder and is
# inherited only by its dependants. An include that points the wrong way therefore does not compile.
function(berth_layer folder)
    get_filename_component(name ${folder} NAME)
    set(root ${CMAKE_BINARY_DIR}/include/${name})
    get_filename_component(parent ${root}/${folder} DIRECTORY)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$|/node_modules/")
    foreach(inner ${BERTH_INNER_LAYERS})
        if(NOT inner STREQUAL folder)
            file(GLOB_RECURSE inner_sources ${inner}/*.c)
            list(REMOVE_ITEM sources ${inner_sources})
        endif()
    endforeach()
    add_library(berth_${name} STATIC ${sources})
    target_compile_definitions(berth_${name} PRIVATE BERTH_VERSION="${PROJECT_VERSION}")
    target_include_directories(berth_${name} PUBLIC ${root})

    foreach(dependency ${ARGN})
        get_filename_component(layer ${dependency} NAME)
        if(TARGET berth_${layer})
            set(dependency berth_${layer})
        endif()
        target_link_libraries(berth_${name} PUBLIC ${dependency})
    endforeach()
endfunction()
