uvsplat_test(imaging
  SOURCES beam_test.cpp clean_history_test.cpp cotton_schwab_test.cpp predict_test.cpp
          search_test.cpp source_list_test.cpp
  LIBRARIES uvsplat_jobs uvsplat_test_devices)
