uvsplat_test(options SOURCES round_trip_test.cpp LIBRARIES uvsplat_commands)
