#pragma once

#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>
#include <vector>

#include "engine/core/system.hpp"

namespace uvsplat {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// A virtual machine hands idle huge pages back to its host, and then takes six times as long to
/// fault them in as small ones. So only arrays of a grid's size ask for them.
inline constexpr std::size_t min_bytes_on_huge_pages = std::size_t{32} << 20;

/// Vector code may read this many bytes past the end of an array, and ignore them.
inline constexpr std::size_t readable_past_end = 64;

/// Allocates large arrays on huge pages, and does not zero them: for hundreds of megabytes, page
/// faults and zeroing otherwise cost more than the work.
template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class U>
  BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(T) + readable_past_end;
    const bool large = bytes >= huge_page_bytes;
    void* memory = nullptr;
    if (posix_memalign(&memory, large ? huge_page_bytes : 64, bytes) != 0) throw std::bad_alloc();
    if (bytes >= min_bytes_on_huge_pages) advise_huge_pages(memory, bytes);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }

  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) > 0) new (place) U(std::forward<Arguments>(arguments)...);
  }
  bool operator==(const BulkAllocator&) const = default;
};

/// A vector of plain numbers whose resize(n) leaves new elements unset.
template <class T>
using BulkVector = std::vector<T, BulkAllocator<T>>;

}  // namespace uvsplat
