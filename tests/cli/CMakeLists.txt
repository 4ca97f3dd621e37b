# Debian's Python packages are for /usr/bin/python3, whichever one PATH finds first.
find_program(UVSPLAT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(lose_device MODULE ../support/lose_device.cpp)
target_link_libraries(lose_device PRIVATE uvsplat_options Vulkan::Headers ${CMAKE_DL_LIBS})
set_target_properties(lose_device PROPERTIES
  OUTPUT_NAME vulkan LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/losing")

if(UVSPLAT_OPENGL)
  set(opengl_topic opengl)
endif()
foreach(topic IN ITEMS aterms compare correlate edits errors faults imaging large_jobs masks mri
                       options planes predict projection real_data search simulate text wide_field
                       wsclean ${opengl_topic})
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
