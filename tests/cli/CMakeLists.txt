# Debian's Python packages are for /usr/bin/python3, whichever one PATH finds first.
find_program(UVSPLAT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(faulty_driver MODULE ../support/faulty_driver.cpp)
target_link_libraries(faulty_driver PRIVATE uvsplat_options Vulkan::Headers ${CMAKE_DL_LIBS})
set_target_properties(faulty_driver PROPERTIES
  OUTPUT_NAME vulkan LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/faulty")

add_library(fail_write MODULE ../support/fail_write.cpp)
target_link_libraries(fail_write PRIVATE uvsplat_options ${CMAKE_DL_LIBS})
set_target_properties(fail_write PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/failing")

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
    ENVIRONMENT "UVSPLAT=$<TARGET_FILE:uvsplat>;UVSPLAT_OPENGL=$<BOOL:${UVSPLAT_OPENGL}>;UVSPLAT_MPI=$<BOOL:${UVSPLAT_MPI}>"
    COST 100
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
  # Their reference reads Measurement Sets.
  if(NOT UVSPLAT_MEASUREMENT_SETS)
    set_tests_properties(cli.${topic} PROPERTIES DISABLED ON)
  endif()
endforeach()
