add_subdirectory(core)
add_subdirectory(plot)
add_subdirectory(sim)
add_subdirectory(io)
