# The files of a folder need much the same templates, which one unit instantiates only once. So the
# private names of a folder's files must differ.
function(leaveout_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LEAVEOUT_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

if(LEAVEOUT_UNITY)
  # gcc takes each file of a unit for a header that other units may include too.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
