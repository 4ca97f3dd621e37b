#include "compute/speeds/kept_speeds.hpp"

#include <array>

#include <fmt/core.h>

#include "engine/core/system.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/cache_file.hpp"

namespace uvsplat {
namespace {

/// Raise it when the format, the test fields or the unit of a cost model changes.
constexpr int speeds_version = 1;

/// A line has a gridder's name, and then these.
constexpr std::array columns{&Speed::start_s,     &Speed::prepare_s,  &Speed::sample_s,
                             &Speed::grid_s,      &Speed::download_s, &Speed::samples_per_s,
                             &Speed::pixels_per_s};

}  // namespace

KeptSpeeds::KeptSpeeds(const gpu::DeviceInfo& device, const gpu::DeviceOptions& options) {
  const std::string machine = fmt::format(
      "{}; {}; Vulkan {}{}{}\n{}; {}\n", device.name, device.driver, device.vulkan_version,
      options.strict ? "; strict" : "", options.as_gpu ? "; as a GPU" : "", processor_name(),
      counted(usable_cores(), "core"));
  header_ = fmt::format("speeds {} of uvsplat {}\n{}", speeds_version, UVSPLAT_VERSION, machine);
  // Two versions may share a home, and must not replace each other's.
  name_ = fmt::format("speeds/{:016x}", std::hash<std::string>()(header_));
}

std::optional<Speeds> KeptSpeeds::read() const {
  const std::optional<std::string> text = read_cache_file(name_);
  if (!text || !text->starts_with(header_)) return {};
  Speeds speeds;
  for (const std::string& line : split_words(text->substr(header_.size()), "\n")) {
    const std::vector<std::string> words = split_words(line, " ");
    if (words.size() != 1 + columns.size()) return {};
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const double number = parse_number(words[1 + i]).value_or(-1);
      if (number < 0) return {};
      speeds[words.front()].*columns[i] = number;
    }
  }
  if (!speeds.contains("cpu")) return {};
  return speeds;
}

bool KeptSpeeds::write(const Speeds& speeds) const {
  std::string text = header_;
  for (const auto& [gridder, speed] : speeds) {
    text += gridder;
    for (const auto column : columns) text += fmt::format(" {}", speed.*column);
    text += '\n';
  }
  return write_cache_file(name_, text);
}

bool KeptSpeeds::is_writable() {
  return write_cache_file("speeds/writable", "");
}

}  // namespace uvsplat
