add_test(NAME layout COMMAND "${UVSPLAT_TEST_PYTHON}" -B -m pytest -q -p no:cacheprovider
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
