# Debian's packages are for this interpreter, whichever one PATH finds first. pip names its own.
find_program(Python_EXECUTABLE python3 HINTS /usr/bin REQUIRED)
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(package "${PROJECT_BINARY_DIR}/python/uvsplat")
Python_add_library(uvsplat_python MODULE WITH_SOABI core.cpp jobs.cpp session.cpp visibilities.cpp)
target_link_libraries(uvsplat_python PRIVATE uvsplat_facade pybind11::headers)
target_compile_options(uvsplat_python PRIVATE -O1 -fvisibility=hidden)
target_link_options(uvsplat_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(uvsplat_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

# So that the build folder's python/ can go on PYTHONPATH.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" uvsplat/*.py uvsplat/*.pyi uvsplat/py.typed)
foreach(module IN LISTS modules)
  configure_file(${module} "${PROJECT_BINARY_DIR}/python/${module}" COPYONLY)
endforeach()

# Debian's interpreter looks in dist-packages, and others in site-packages.
cmake_path(GET Python_SITEARCH FILENAME packages)
set(UVSPLAT_PYTHON_INSTALL_DIR "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/${packages}"
    CACHE STRING "Where the Python package is installed, under the prefix")
install(TARGETS uvsplat_python DESTINATION "${UVSPLAT_PYTHON_INSTALL_DIR}/uvsplat" COMPONENT python)
install(FILES ${modules} DESTINATION "${UVSPLAT_PYTHON_INSTALL_DIR}/uvsplat" COMPONENT python)
