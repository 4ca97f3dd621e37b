#include "api/image_outputs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/io/output_file.hpp"
#include "engine/plot/preview.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

/// Below this, rounding the pixels to floats would be a large part of the error.
constexpr double least_epsilon_in_floats = 1e-6;

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return whole.has_filename() ? whole : whole.parent_path();
}

}  // namespace

std::string default_prefix(const fs::path& input) {
  std::error_code ignored;
  fs::path name = fs::absolute(input, ignored).lexically_normal();
  if (!name.has_filename()) name = name.parent_path();
  if (name.extension() == ".gz") name = name.stem();
  return name.stem().string();
}

void check_output(const fs::path& output, const ImagingOptions& options) {
  std::vector<fs::path> inputs = options.data.inputs;
  for (const fs::path& file : {options.mask, options.data.exclusions, options.clean_steps}) {
    if (!file.empty()) inputs.push_back(file);
  }
  const fs::path target = resolved(output);
  for (const fs::path& input : inputs) {
    const fs::path source = resolved(input);
    if (!source.empty() && std::ranges::mismatch(source, target).in1 == source.end()) {
      throw UsageError(fmt::format("the output {} would change the input {}; choose another name",
                                   output.string(), input.string()));
    }
  }
  check_writable(output);
}

void check_outputs(const std::vector<fs::path>& outputs, const ImagingOptions& options) {
  for (const fs::path& output : outputs) {
    check_output(output, options);
    if (std::ranges::count(outputs, resolved(output), resolved) == 1) continue;
    throw UsageError(
        fmt::format("{} would be written twice; give each output its own name", output.string()));
  }
}

ImageOutputs::ImageOutputs(const ImagingOptions& options)
    : prefix_(options.name),
      header_{.history = {options.command_line},
              .double_precision = options.epsilon < least_epsilon_in_floats} {
  if (prefix_.empty() || prefix_.ends_with('/'))
    prefix_ += default_prefix(options.data.inputs.front());
  const bool cleans = options.clean.niter > 0;
  previewed_ = cleans ? "image" : "dirty";
  planned_.push_back(path("dirty", "fits"));
  if (cleans || options.make_psf) planned_.push_back(path("psf", "fits"));
  if (cleans) {
    for (const char* kind : {"model", "residual", "image"}) planned_.push_back(path(kind, "fits"));
  }
  planned_.push_back(path(previewed_, "png"));
  check_outputs(planned_, options);
}

fs::path ImageOutputs::path(std::string_view kind, std::string_view extension) const {
  return fmt::format("{}-{}.{}", prefix_, kind, extension);
}

void ImageOutputs::write(std::string_view kind, const HostImage& image,
                         const RunContext& context) const {
  const StageTimer timer(context, "write");
  ImageHeader header = header_;
  if (kind == "model") {
    header.unit = "JY/PIXEL";
    header.beam.reset();
  }
  parallel_for(kind == previewed_ ? 2 : 1, [&](std::size_t task) {
    if (task == 0) {
      write_fits_image(path(kind, "fits"), image, header);
    } else {
      const PreviewOptions preview{.observation = header.observation,
                                   .title = kind == "dirty" ? "dirty image" : "restored image",
                                   .beam = header.beam};
      write_text_file(path(kind, "png"), encode_preview_png(image, preview));
    }
  });
}

}  // namespace uvsplat
