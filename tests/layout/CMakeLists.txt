add_test(NAME layout COMMAND "${UVSPLAT_TEST_PYTHON}" -B -m pytest -q -p no:cacheprovider
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
if(UVSPLAT_VIEWER AND UVSPLAT_OPENGL)
  set_tests_properties(layout PROPERTIES
    ENVIRONMENT "UVSPLAT_OPTIONS_PAGE=${PROJECT_BINARY_DIR}/manual/options.md")
endif()
