add_test(NAME python COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -rs -p no:cacheprovider
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(python PROPERTIES COST 100
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;UVSPLAT=$<TARGET_FILE:uvsplat>")
