#pragma once

#include <map>
#include <tuple>

#include "engine/raster/opengl/objects.hpp"

namespace uvsplat::gl {

/// The values of a Vulkan shader's specialization constants, from 0.
using Constants = std::vector<std::int32_t>;

/// Compiles the sources that uvsplat_gl_shaders embeds, when each is first used. `parameters` are
/// what Vulkan would push as constants.
class Programs {
 public:
  template <class Parameters>
  void use_for_drawing(std::string_view vertex, std::string_view fragment,
                       const Constants& constants, const Parameters& parameters) {
    use(vertex, fragment, constants, std::as_bytes(std::span(&parameters, 1)));
  }

  /// All later commands see what it writes.
  template <class Parameters>
  void dispatch(std::string_view source, const Constants& constants, const Parameters& parameters,
                int groups_x, int groups_y = 1) {
    use(source, {}, constants, std::as_bytes(std::span(&parameters, 1)));
    glDispatchCompute(groups_x, groups_y, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
  }

 private:
  void use(std::string_view first, std::string_view fragment, const Constants& constants,
           std::span<const std::byte> parameters);

  /// By the sources' addresses.
  std::map<std::tuple<const char*, const char*, Constants>, Object> linked_;
  Buffer parameters_{range_alignment};
};

}  // namespace uvsplat::gl
