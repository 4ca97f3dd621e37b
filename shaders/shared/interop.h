// Lets a header be both GLSL and C++. Shared structs hold only 4-byte scalars, so that both
// languages lay them out alike.
#ifndef UVSPLAT_INTEROP_H
#define UVSPLAT_INTEROP_H

#ifdef __cplusplus
#include <cstdint>
#define SHARED_BEGIN        \
  namespace uvsplat::glsl { \
  using uint = std::uint32_t;
#define SHARED_END }
#else
#define SHARED_BEGIN
#define SHARED_END
#endif

#endif
