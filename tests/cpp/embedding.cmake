# Installs the engine, then builds examples/embed against it, elsewhere and with other flags.
# With PYTHON, it also trains a model there and requires the same intervals from C++.
set(work ${BUILD}/embedding)
file(REMOVE_RECURSE ${work})
file(COPY ${SOURCE}/examples/embed DESTINATION ${work})

# Every C++ example of the manual is a whole program, and joins the project.
file(GLOB_RECURSE pages RELATIVE ${SOURCE} ${SOURCE}/docs/*.md)
foreach(page README.md ${pages})
  file(READ ${SOURCE}/${page} text)
  string(MAKE_C_IDENTIFIER ${page} name)
  while(text MATCHES "```cpp\n([^`]*)```(.*)")
    string(APPEND name _example)
    set(program "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_2}")
    file(WRITE ${work}/embed/${name}.cpp "${program}")
    file(APPEND ${work}/embed/CMakeLists.txt "add_executable(${name} ${name}.cpp)\n"
         "target_link_libraries(${name} PRIVATE leaveout::leaveout)\n")
    # Only Python can write the file that some of them open.
    if(PYTHON OR NOT program MATCHES "rents.leaveout")
      list(APPEND examples ${name})
    endif()
  endwhile()
endforeach()
if(NOT examples)
  message(FATAL_ERROR "no C++ example was found in the manual")
endif()

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} OUTPUT_VARIABLE output
                  COMMAND_ERROR_IS_FATAL ANY)
  set(output ${output} PARENT_SCOPE)
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --component engine --prefix ${work}/prefix)
run(${CMAKE_COMMAND} -S ${work}/embed -B ${work}/build -DCMAKE_PREFIX_PATH=${work}/prefix
    -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=-O0 -march=native -Wall -Wpedantic -Werror")
run(${CMAKE_COMMAND} --build ${work}/build)

if(PYTHON)
  run(${PYTHON} embed/train.py rents.leaveout)
  set(expected "${output}")
  run(${work}/build/predict rents.leaveout)
  string(FIND "${output}" "${expected}" found)
  if(found LESS 1 OR NOT output MATCHES "district: centre harbour hills .missing.")
    message(FATAL_ERROR "Python printed\n${expected}and C++\n${output}")
  endif()
endif()

foreach(example ${examples})
  run(${work}/build/${example})
endforeach()
run(${work}/build/intervals)

# The noise alone needs a width of 0.99, and coverage has a standard error of 0.018.
string(REGEX MATCH "coverage ([0-9.]+)\nwidth ([0-9.]+)" matched "${output}")
if(NOT matched OR CMAKE_MATCH_1 LESS 0.85 OR CMAKE_MATCH_2 GREATER 1.2)
  message(FATAL_ERROR "unexpected output:\n${output}")
endif()
