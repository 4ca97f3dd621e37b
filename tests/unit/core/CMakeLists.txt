uvsplat_test(core
  SOURCES host_memory_test.cpp parallel_test.cpp text_test.cpp units_test.cpp work_tally_test.cpp)
