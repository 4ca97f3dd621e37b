add_subdirectory(core)
add_subdirectory(clean)
add_subdirectory(imaging)
