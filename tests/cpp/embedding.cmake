# Installs the engine, then builds examples/embed against it, elsewhere and with other flags.
set(work ${BUILD}/embedding)
file(REMOVE_RECURSE ${work})
file(COPY ${SOURCE}/examples/embed DESTINATION ${work})

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output ${output} PARENT_SCOPE)
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --component engine --prefix ${work}/prefix)
run(${CMAKE_COMMAND} -S ${work}/embed -B ${work}/build -DCMAKE_PREFIX_PATH=${work}/prefix
    -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=-O0 -march=native -Wall -Wextra -Werror")
run(${CMAKE_COMMAND} --build ${work}/build)
run(${work}/build/intervals)

# The noise alone needs a width of 0.99, and coverage has a standard error of 0.018.
string(REGEX MATCH "coverage ([0-9.]+)\nwidth ([0-9.]+)" matched "${output}")
if(NOT matched OR CMAKE_MATCH_1 LESS 0.85 OR CMAKE_MATCH_2 GREATER 1.2)
  message(FATAL_ERROR "unexpected output:\n${output}")
endif()
