# Makes the target uvsplat_casacore, which is the table system alone.
find_path(CASACORE_INCLUDE_DIR casacore/tables/Tables/Table.h REQUIRED)

# casacore 3.5 uses members of std::allocator that C++20 removed, so a mended copy of one header
# goes first on the include path.
set(allocator_header casacore/casa/Containers/Allocator.h)
set(mended_folder "${PROJECT_BINARY_DIR}/generated/mended_casacore")
file(READ "${CASACORE_INCLUDE_DIR}/${allocator_header}" allocator_text)
string(REPLACE "using std11_allocator = std::allocator<T>;" [[
struct std11_allocator : std::allocator<T> {
  using pointer = T*;
  using const_pointer = const T*;
  using reference = T&;
  using const_reference = const T&;
  std::size_t max_size() const noexcept { return std::size_t(-1) / sizeof(T); }
  template <typename U, typename... Args>
  void construct(U* place, Args&&... args) { ::new (static_cast<void*>(place)) U(std::forward<Args>(args)...); }
  template <typename U>
  void destroy(U* place) { place->~U(); }
};]] allocator_text "${allocator_text}")
string(REPLACE "typename std::allocator<T2>::pointer" "T2*" allocator_text "${allocator_text}")
string(REPLACE "typename std::allocator<T2>::const_pointer" "const T2*"
       allocator_text "${allocator_text}")
file(CONFIGURE OUTPUT "${mended_folder}/${allocator_header}" CONTENT "@allocator_text@" @ONLY)

add_library(uvsplat_casacore INTERFACE)
target_include_directories(uvsplat_casacore SYSTEM INTERFACE
  "${mended_folder}" "${CASACORE_INCLUDE_DIR}")
find_library(CASACORE_ms_LIBRARY casa_ms REQUIRED)
find_library(CASACORE_measures_LIBRARY casa_measures REQUIRED)
foreach(part tables casa)
  find_library(CASACORE_${part}_LIBRARY casa_${part} REQUIRED)
  target_link_libraries(uvsplat_casacore INTERFACE "${CASACORE_${part}_LIBRARY}")
endforeach()
