include(CMakePackageConfigHelpers)

install(TARGETS uvsplat)
install(FILES "${PROJECT_BINARY_DIR}/manual/uvsplat.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${PROJECT_BINARY_DIR}/manual/uvsplat.bash" RENAME uvsplat
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES "${PROJECT_BINARY_DIR}/manual/uvsplat.zsh" RENAME _uvsplat
        DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(TARGETS uvsplat_shared EXPORT uvsplat INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
# Two headers that the lower layers use too are installed in the place of those that forward to them.
install(DIRECTORY bindings/include/uvsplat TYPE INCLUDE REGEX "errors.hpp|nufft.hpp" EXCLUDE)
install(FILES engine/core/error.hpp RENAME errors.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/uvsplat")
install(FILES compute/nufft/nufft.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/uvsplat")
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/uvsplat")
install(EXPORT uvsplat NAMESPACE uvsplat:: FILE uvsplatConfig.cmake DESTINATION "${package_folder}")
# Programs keep working with every later version.
write_basic_package_version_file(uvsplatConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/uvsplatConfigVersion.cmake" DESTINATION "${package_folder}")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The uvsplat developers")
set(CPACK_PACKAGE_DESCRIPTION "It images Measurement Sets and UVFITS on any Vulkan GPU, or on the CPU.\nThis package has the program, the C++ library and the Python module.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd, libvulkan1, libglfw3, libcairo2, libhdf5-103-1, python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin | mpich, libegl1, python3-astropy")
include(CPack)
