#pragma once

#include <optional>

#include <fmt/core.h>

#include "api/imaging_options.hpp"
#include "cli/command.hpp"

namespace uvsplat::cli {

double to_positive_angle(std::string_view text);
int to_count(std::string_view text);
double to_memory(std::string_view text);

/// For help: the entries' names and descriptions, after `text`. The first of all is the default.
template <class Entries>
std::string list_choices(const Entries& entries, std::string text = {}) {
  for (const auto& entry : entries) {
    const bool first = text.empty();
    text += fmt::format("{}{}: {}{}", first ? "" : "\n", entry.name, entry.description,
                        first ? " (default)" : "");
  }
  return text;
}

/// The flags that set `options`, which must outlive them.
FlagGroup selection_flags(DataOptions& options);
FlagGroup kernel_flags(KernelRequest& request);
FlagGroup plane_flags(PlaneOptions& planes, std::vector<Product>& products);
FlagGroup wide_field_flags(ImagingOptions& options);
Flag shift_flag(std::string help, std::optional<SkyDirection>& centre);

/// The flags that say how to image, for every command that does.
class ImagingFlags {
 public:
  std::vector<FlagGroup> groups();
  /// What the flags, the arguments and the environment ask for.
  ImagingOptions options(const Invocation& invocation) const;
  /// For a command's further flags.
  ImagingOptions& settable() { return options_; }
  bool scale_shape_was_given() const { return scale_shape_.has_value(); }

 private:
  FlagGroup image_group();
  FlagGroup clean_group();
  FlagGroup scale_group();
  FlagGroup device_group();
  /// Settles what depends on which cleaning flags were given.
  void complete_cleaning(ImagingOptions& options) const;

  ImagingOptions options_;
  std::optional<double> epsilon_;
  std::optional<double> threshold_jy_;
  std::optional<double> auto_threshold_sigma_;
  std::optional<ScaleShape> scale_shape_;
};

}  // namespace uvsplat::cli
