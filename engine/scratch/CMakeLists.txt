uvsplat_library(scratch SOURCES sample_cache.cpp scratch_file.cpp PUBLIC uvsplat_core)
