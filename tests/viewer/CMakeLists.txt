foreach(topic IN ITEMS controls cubes files search window workbench)
  add_test(NAME viewer.${topic}
           COMMAND "${UVSPLAT_TEST_PYTHON}" -B -m pytest -q -p no:cacheprovider test_${topic}.py
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(viewer.${topic} PROPERTIES
    ENVIRONMENT "UVSPLAT=$<TARGET_FILE:uvsplat>" COST 200)
endforeach()
