file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER test_sources EXCLUDE REGEX "/serving/driver.cpp$")
add_executable(leaveout_tests ${test_sources})
target_include_directories(leaveout_tests PRIVATE . ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(leaveout_tests PRIVATE leaveout)
if(NOT MSVC AND NOT LEAVEOUT_SANITIZE)
  target_compile_options(leaveout_tests PRIVATE -O1)
endif()
target_precompile_headers(leaveout_tests PRIVATE ${standard_headers})
leaveout_compile_by_folder(leaveout_tests)
add_test(NAME engine_even COMMAND leaveout_tests _ 0)
add_test(NAME engine_odd COMMAND leaveout_tests _ 1)

# Models cross between the installed Python package and a C++ program.
if(LEAVEOUT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(python ${Python_EXECUTABLE})
  add_executable(serving_driver serving/driver.cpp serving/mutations.cpp)
  target_include_directories(serving_driver PRIVATE . ${PROJECT_SOURCE_DIR}/cpp/src)
  target_link_libraries(serving_driver PRIVATE leaveout)
  target_compile_options(serving_driver PRIVATE $<TARGET_PROPERTY:leaveout_tests,COMPILE_OPTIONS>)
  add_test(NAME serving COMMAND ${python} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/serving)
  set_tests_properties(serving PROPERTIES ENVIRONMENT "SERVING_DRIVER=$<TARGET_FILE:serving_driver>")
endif()

if(LEAVEOUT_SANITIZE OR CMAKE_CROSSCOMPILING OR MSVC)
  return()
endif()
add_test(NAME embedding COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
         -DBUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DPYTHON=${python}
         -P ${CMAKE_CURRENT_SOURCE_DIR}/embedding.cmake)

if(NOT LEAVEOUT_HAS_X86_LEVELS OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()
foreach(level avx2 avx512)
  add_test(NAME ${level}_symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLEVEL=${level}
           "-DOBJECTS=$<TARGET_OBJECTS:leaveout_kernels_${level}>"
           -P ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.cmake)
endforeach()
