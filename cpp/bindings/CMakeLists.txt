find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE leaveout)
target_include_directories(_core PRIVATE ../src)
if(NOT MSVC)
  # Glue code gains nothing from optimisation and is slow to compile with it.
  target_compile_options(_core PRIVATE -O1)
endif()

install(TARGETS _core DESTINATION leaveout COMPONENT python EXCLUDE_FROM_ALL)
file(GLOB pybind11_licence "${pybind11_DIR}/../../../../pybind11-*.dist-info/licenses/LICENSE")
if(pybind11_licence)
  install(FILES ${pybind11_licence} DESTINATION leaveout/_licenses RENAME pybind11.txt
          COMPONENT python EXCLUDE_FROM_ALL)
endif()
# The Python package of nlohmann/json keeps its licence in the same way.
foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
  file(GLOB json_licence "${prefix}/nlohmann_json-*.dist-info/licenses/LICENSE")
  if(json_licence)
    install(FILES ${json_licence} DESTINATION leaveout/_licenses RENAME nlohmann-json.txt
            COMPONENT python EXCLUDE_FROM_ALL)
    break()
  endif()
endforeach()
