#pragma once

#include <optional>

#include <fmt/format.h>

#include "jobs/options/flag.hpp"
#include "jobs/options/imaging_options.hpp"
#include "jobs/options/values.hpp"

namespace uvsplat {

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

template <class Number>
std::string list_text(const std::vector<Number>& numbers) {
  return fmt::format("{}", fmt::join(numbers, ","));
}

template <class Choice>
std::string_view name_text(Choice choice) {
  return name_of(choice);
}

/// The flags that set `options`, which must outlive them.
FlagGroup selection_flags(DataOptions& options);
FlagGroup kernel_flags(KernelRequest& request);
FlagGroup plane_flags(PlaneOptions& planes, std::vector<Product>& products);
FlagGroup wide_field_flags(ImagingOptions& options);
FlagGroup facet_flags(FacetOptions& facets);
Flag shift_flag(std::string help, std::optional<SkyDirection>& centre);
Flag model_column_flag(Selection& selection);
Flag device_flag(std::string& selector);
Flag threads_flag(int& threads);

/// With the settings that the environment gives any device.
gpu::DeviceOptions with_environment(gpu::DeviceOptions device);

/// The flags that say how to image, for every command that does.
class ImagingFlags {
 public:
  ImagingFlags() = default;
  /// The inverse of options(): with the values that print as these.
  explicit ImagingFlags(const ImagingOptions& options);

  // The flags refer to this object, which must outlive them.

  std::vector<FlagGroup> groups();
  /// Those of these names, from groups() and wide_field_flags().
  FlagGroup pick(std::string title, std::initializer_list<std::string_view> names);
  /// Those that say how one run of major cycles goes.
  FlagGroup step_group();

  /// What the flags, the arguments and the environment ask for.
  ImagingOptions options(const Invocation& invocation) const;
  /// For a command's further flags.
  ImagingOptions& settable() { return options_; }

 private:
  FlagGroup image_group();
  FlagGroup selection_group();
  FlagGroup cycle_group();
  FlagGroup clean_group();
  FlagGroup scale_group();
  FlagGroup device_group();

  ImagingOptions options_;
  // These are set only where given, because their defaults depend on other options.
  std::optional<double> epsilon_;
  std::optional<double> threshold_jy_;
  std::optional<double> auto_threshold_sigma_;
  std::optional<ScaleShape> scale_shape_;
};

}  // namespace uvsplat
