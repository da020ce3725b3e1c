# An inline function that a kernel leaves out of line may be picked by the linker for every caller,
# and crash an older CPU. So each weak function must carry its level's name.
execute_process(COMMAND ${NM} ${OBJECTS} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " W [^\n]*" weak "${symbols}")
if(NOT weak)
  message(FATAL_ERROR "nm lists no weak functions, so this check sees nothing")
endif()
list(FILTER weak EXCLUDE REGEX "${LEVEL}|__clang_call_terminate")
if(weak)
  message(FATAL_ERROR "functions shared between CPU levels: ${weak}")
endif()
