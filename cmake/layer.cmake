# berth_layer(FOLDER DEPENDENCY...) makes the sources under FOLDER the library berth_<last part of FOLDER>.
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
    list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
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
