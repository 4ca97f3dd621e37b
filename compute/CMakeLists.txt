add_subdirectory(backend)
add_subdirectory(fourier)
add_subdirectory(clean)
add_subdirectory(cpu)
