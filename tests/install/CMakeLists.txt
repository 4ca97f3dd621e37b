foreach(topic IN ITEMS install pip)
  add_test(NAME install.${topic}
           COMMAND "${UVSPLAT_TEST_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider test_${topic}.py
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(install.${topic} PROPERTIES
    ENVIRONMENT "UVSPLAT_BUILD=${PROJECT_BINARY_DIR}" COST 200 TIMEOUT 3000
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
  if(NOT UVSPLAT_PYTHON)
    set_tests_properties(install.${topic} PROPERTIES DISABLED ON)
  endif()
endforeach()
