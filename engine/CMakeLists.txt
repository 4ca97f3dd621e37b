add_subdirectory(core)
add_subdirectory(ops)
add_subdirectory(gpu)
add_subdirectory(imaging)
