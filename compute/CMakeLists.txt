add_subdirectory(backend)
add_subdirectory(clean)
