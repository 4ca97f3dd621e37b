#include "jobs/image/output_names.hpp"

#include <fmt/core.h>

#include "jobs/image/output_checks.hpp"

namespace uvsplat {

namespace fs = std::filesystem;

bool has_terms(ImageRole role) {
  return is_model(role) || role == ImageRole::residual || role == ImageRole::image ||
         role == ImageRole::image_pb || role == ImageRole::residual_pb;
}

OutputNames::OutputNames(const ImagingOptions& options)
    : prefix_(options.name),
      options_(options.planes),
      products_(options.data.selection.products),
      cube_(options.cube),
      as_wsclean_(options.wsclean_files) {
  if (prefix_.empty() || prefix_.ends_with('/'))
    prefix_ += default_prefix(options.data.inputs.front());
}

std::vector<PlaneId> OutputNames::planes() const {
  std::vector<PlaneId> ids;
  for (int interval = 0; interval < options_.intervals_out; ++interval) {
    for (int channel = whole_band(); channel < options_.channels_out; ++channel) {
      for (std::size_t product = 0; product < products_.size(); ++product)
        ids.push_back({interval, channel, product});
    }
  }
  return ids;
}

std::string OutputNames::interval_prefix(int interval) const {
  return options_.intervals_out > 1 ? fmt::format("{}-t{:04}", prefix_, interval) : prefix_;
}

fs::path OutputNames::image(PlaneId id, ImageRole role, std::string_view extension) const {
  std::string name = interval_prefix(id.interval);
  if (id.cell) name += fmt::format("-d{:04}", *id.cell);
  if (!is_moment(role) && (!in_cube(id) || extension != "fits")) {
    if (options_.channels_out > 1)
      name += id.channel == mfs_channel ? "-MFS" : fmt::format("-{:04}", id.channel);
    if (products_.size() > 1 && !is_shared(role))
      name += fmt::format("-{}", name_of(products_[id.product]));
  }
  if (options_.nterms > 1 && has_terms(role)) name += fmt::format("-tt{}", id.term);
  // WSClean numbers the elements of a Mueller matrix, of which this is the first.
  return fmt::format("{}-{}.{}", name,
                     as_wsclean_ && role == ImageRole::beam ? "beam-0" : name_of(role), extension);
}

fs::path OutputNames::checkpoint(PlaneId id) const {
  return image(id, ImageRole::model, in_cube(id) ? "partial.fits" : "fits");
}

fs::path OutputNames::source_list(int interval, std::string_view kind) const {
  return fmt::format("{}-sources{}.txt", interval_prefix(interval), kind);
}

std::string OutputNames::suffix_of(const fs::path& path) const {
  return path.string().substr(prefix_.size());
}

std::string OutputNames::series(PlaneId id) const {
  std::string name = options_.intervals_out > 1 ? "NAME-t#" : "NAME";
  if (in_cube(id)) return name;
  if (options_.channels_out > 1) name += "-#";
  if (products_.size() > 1) name += fmt::format("-{}", name_of(products_[id.product]));
  return name;
}

std::set<std::string> OutputNames::depends_on(PlaneId id) const {
  return {series(id), series({id.interval, 0}), series({id.interval, whole_band()})};
}

}  // namespace uvsplat
