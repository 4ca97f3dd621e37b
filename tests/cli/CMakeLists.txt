# Debian's Python packages are for /usr/bin/python3, whichever one PATH finds first.
find_program(UVSPLAT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(faulty_layer MODULE ../support/faulty_layer.cpp)
target_link_libraries(faulty_layer PRIVATE uvsplat_options Vulkan::Headers)
# The loader unloads a layer with its instance, and this one counts calls over a whole run.
target_link_options(faulty_layer PRIVATE LINKER:-z,nodelete)
set_target_properties(faulty_layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/faulty")
configure_file(../support/faulty_layer.json
               "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/faulty/vulkan/explicit_layer.d/faulty.json" COPYONLY)

add_library(fail_write MODULE ../support/fail_write.cpp)
target_link_libraries(fail_write PRIVATE uvsplat_options ${CMAKE_DL_LIBS})
set_target_properties(fail_write PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/failing")

if(UVSPLAT_MEASUREMENT_SETS)
  add_executable(casacore_convert ../support/casacore_convert.cpp)
  find_library(CASACORE_msfits_LIBRARY casa_msfits REQUIRED)
  target_compile_options(casacore_convert PRIVATE -O0)
  target_link_libraries(casacore_convert PRIVATE "${CASACORE_msfits_LIBRARY}" uvsplat_casacore)
endif()

file(GLOB topics CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
list(TRANSFORM topics REPLACE "^test_(.*)\\.py$" "\\1")
if(NOT UVSPLAT_OPENGL)
  list(REMOVE_ITEM topics opengl)
endif()
foreach(topic IN LISTS topics)
  add_test(NAME cli.${topic}
           COMMAND "${UVSPLAT_TEST_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider test_${topic}.py
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(cli.${topic} PROPERTIES
    ENVIRONMENT "UVSPLAT=$<TARGET_FILE:uvsplat>;UVSPLAT_OPENGL=$<BOOL:${UVSPLAT_OPENGL}>;PYTHONPATH=${PROJECT_BINARY_DIR}/python"
    COST 100
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
  # Their reference reads Measurement Sets.
  if(NOT UVSPLAT_MEASUREMENT_SETS)
    set_tests_properties(cli.${topic} PROPERTIES DISABLED ON)
  endif()
endforeach()
