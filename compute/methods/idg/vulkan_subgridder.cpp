#include <algorithm>
#include <numeric>
#include <optional>

#include "compute/methods/idg/pixel_tables.hpp"
#include "compute/methods/idg/subgridders.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/device_grid.hpp"
#include "spirv/idg.hpp"

namespace uvsplat::idg {
namespace {

using gpu::TexelFormat;

gpu::Workgroups covering(std::size_t invocations) {
  return {gpu::groups_for(invocations, glsl::idg_workgroup)};
}

gpu::TexelRange texels(const gpu::Buffer& buffer, TexelFormat format) {
  return {buffer.whole(), format};
}

gpu::Buffer upload_screens_and_patterns(gpu::Device& device, PixelTables& tables) {
  BulkVector<float> both = std::move(tables.screens);
  both.insert(both.end(), tables.patterns.begin(), tables.patterns.end());
  // A binding cannot be empty.
  return both.empty() ? gpu::Buffer(device, 16) : gpu::upload<float>(device, both);
}

/// The rows and columns of quads that an invocation of sum.comp takes. A software driver loads
/// slowly, and a GPU has few registers. A group has a multiple of 8 invocations.
std::array<int, 2> block_of_quads(const gpu::Device& device, int side) {
  if (!device.info().software || device.strict()) return {1, 2};
  return side == 24 ? std::array{2, 3} : std::array{2, 4};
}

class VulkanSubgridder final : public Subgridder {
 public:
  VulkanSubgridder(gpu::Device& device, const Plan& plan, PixelTables tables)
      : device_(device),
        commands_(device.commands()),
        side_(plan.side),
        pixels_(static_cast<std::size_t>(side_) * side_),
        longest_run_(plan.longest_run),
        screen_parts_(tables.screen_parts),
        has_patterns_(!tables.patterns.empty()),
        patterns_start_(static_cast<int>(tables.screens.size() / 4)),
        screens_and_patterns_(upload_screens_and_patterns(device, tables)) {
    std::vector<float> pairs;
    for (std::size_t i = 0; i < tables.taper.size(); ++i)
      pairs.insert(pairs.end(), {tables.along_w[i], tables.taper[i]});
    depths_and_tapers_ = gpu::upload<float>(device, pairs);
  }

  BatchLimits limits() const override {
    const std::size_t max_texels = device_.limits().texel_buffer_elements;
    // About 100 ms of a slow GPU.
    const std::size_t values = std::min((std::size_t{1} << 28) / pixels_, max_texels);
    return {.groups = std::min(max_texels, std::size_t{1} << 21) / pixels_,
            .runs = values / 2,
            .values = values,
            .groups_per_subgrid = 512,
            .cells = static_cast<double>(device_.limits().storage_buffer_bytes) / sizeof(Complex)};
  }

  void clear(Grid& grid, int slot, const CellBox& cells) override {
    commands_.fill(dynamic_cast<gpu::DeviceGrid&>(grid).rows(slot, cells.u));
  }

  void spread(const Batch& batch, std::span<const MuellerElement> skies, Grid& any_grid) override {
    const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
    Scratch& own = upload(batch);
    own.values.write<Complex>(batch.values);
    const std::vector<IndexRange> colours = upload_colours(batch, own);
    const auto [rows, columns] = block_of_quads(device_, side_);
    const auto groups = static_cast<int>(batch.groups.size());
    commands_.dispatch(
        {embedded::idg_sum_comp, {side_, longest_run_, rows, columns}},
        {quad_table(), texels(own.runs, TexelFormat::rgba32ui),
         texels(own.values, TexelFormat::rg32f), own.groups.whole(), own.group_images.whole()},
        groups, covering(groups * pixels_ / 4 / rows / columns));
    const IndexRange all{0, static_cast<int>(batch.subgrids.size())};
    for (int sky = 0; sky < std::ssize(skies); ++sky) {
      view(embedded::idg_merge_comp, own, skies[sky], all.size(), false,
           {texels(own.group_images, TexelFormat::rgba32f), own.images.whole(),
            own.subgrids.whole()});
      transform(glsl::idg_between_images, own, batch, all, grid, sky);
      for (const IndexRange colour : colours)
        transform(glsl::idg_to_grid, own, batch, colour, grid, sky);
      commands_.submit();
    }
  }

  void collect(Batch& batch, std::span<const MuellerElement> skies, const Grid& any_grid) override {
    const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
    Scratch& own = upload(batch);
    const IndexRange all{0, static_cast<int>(batch.subgrids.size())};
    for (int sky = 0; sky < std::ssize(skies); ++sky) {
      transform(glsl::idg_from_grid, own, batch, all, grid, sky);
      transform(glsl::idg_between_images, own, batch, all, grid, sky);
      view(embedded::idg_deal_comp, own, skies[sky], static_cast<int>(batch.groups.size()), sky > 0,
           {texels(own.images, TexelFormat::rg32f), own.group_images.whole()});
      commands_.submit();
    }
    const auto runs = static_cast<int>(batch.runs.size());
    commands_.dispatch({embedded::idg_predict_comp, {side_, longest_run_}},
                       {quad_table(), texels(own.runs, TexelFormat::rgba32ui),
                        texels(own.group_images, TexelFormat::rgba32f), own.values.whole()},
                       runs, covering(runs));
    own.values.read<Complex>(batch.values);
  }

  void free_scratch() override { scratch_.reset(); }

 private:
  struct Scratch {
    Scratch(gpu::Device& device, const BatchLimits& limits, std::size_t pixels)
        : subgrids(device, limits.groups * sizeof(glsl::IdgSubgrid)),
          by_colour(device, limits.groups * sizeof(int)),
          groups(device, limits.groups * sizeof(glsl::IdgGroup)),
          runs(device, limits.runs * sizeof(glsl::IdgRun)),
          values(device, limits.values * sizeof(Complex)),
          group_images(device, limits.groups * pixels * sizeof(Complex)),
          images(device, group_images.bytes()),
          spare_images(device, group_images.bytes()) {}

    gpu::Buffer subgrids;
    gpu::Buffer by_colour;
    gpu::Buffer groups;
    gpu::Buffer runs;
    gpu::Buffer values;
    gpu::Buffer group_images;
    gpu::Buffer images;  ///< The subgrids as the last step left them.
    gpu::Buffer spare_images;
  };

  gpu::TexelRange quad_table() const { return texels(depths_and_tapers_, TexelFormat::rg32f); }

  Scratch& upload(const Batch& batch) {
    Scratch& own = scratch_ ? *scratch_ : scratch_.emplace(device_, limits(), pixels_);
    own.subgrids.write(batch.subgrids);
    own.groups.write(batch.groups);
    own.runs.write<glsl::IdgRun>(batch.runs);
    return own;
  }

  /// Lists the subgrids by colour, and returns each colour's part of the list.
  static std::vector<IndexRange> upload_colours(const Batch& batch, Scratch& own) {
    const auto colour_of = [&](int subgrid) { return batch.subgrids[subgrid].colour; };
    std::vector<int> order(batch.subgrids.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](int subgrid) { return std::pair(colour_of(subgrid), subgrid); });
    own.by_colour.write<int>(order);
    std::vector<IndexRange> colours;
    for (int i = 0; i < std::ssize(order); ++i) {
      if (i == 0 || colour_of(order[i]) != colour_of(order[i - 1])) colours.push_back({i, i});
      ++colours.back().end;
    }
    return colours;
  }

  /// Runs a shader that includes view.glsl, with an invocation for each quad of `count` images.
  void view(std::string_view shader, const Scratch& own, const MuellerElement& sky, int count,
            bool adds, const gpu::Bindings& more) {
    glsl::IdgScreenParameters parameters{.count = count, .patterns = patterns_start_};
    std::ranges::transform(sky.terms, parameters.terms, [](const MuellerElement::Term& term) {
      const Complex factor(term.factor);
      return glsl::IdgTerm{term.first, term.second, factor.real(), factor.imag()};
    });
    gpu::Bindings bindings{quad_table(), screens_and_patterns_.whole(), own.groups.whole()};
    bindings.insert(bindings.end(), more.begin(), more.end());
    const auto terms = static_cast<int>(sky.terms.size());
    commands_.dispatch({shader, {side_, screen_parts_, has_patterns_ ? 1 : 0, terms, adds ? 1 : 0}},
                       bindings, parameters, covering(count * pixels_ / 4));
  }

  void transform(int pass, Scratch& own, const Batch& batch, IndexRange subgrids,
                 const gpu::DeviceGrid& grid, int slot) {
    const IndexRange rows = batch.rows(side_);
    commands_.dispatch({embedded::idg_transform_comp, {side_, pass}},
                       {own.subgrids.whole(), texels(own.images, TexelFormat::rg32f),
                        own.spare_images.whole(), grid.rows(slot, rows), own.by_colour.whole()},
                       glsl::IdgTransformParameters{subgrids.size(), subgrids.begin, rows.begin,
                                                    -grid.column(0), grid.pitch()},
                       covering(static_cast<std::size_t>(subgrids.size()) * side_));
    if (pass != glsl::idg_to_grid) std::swap(own.images, own.spare_images);
  }

  gpu::Device& device_;
  gpu::Commands& commands_;
  int side_;
  std::size_t pixels_;
  int longest_run_;
  int screen_parts_;
  bool has_patterns_;
  int patterns_start_;
  gpu::Buffer screens_and_patterns_;
  gpu::Buffer depths_and_tapers_;
  std::optional<Scratch> scratch_;
};

}  // namespace

std::unique_ptr<Subgridder> make_vulkan_subgridder(gpu::Device& device,
                                                   const OperatorRequest& request,
                                                   const Plan& plan) {
  return std::make_unique<VulkanSubgridder>(device, plan,
                                            PixelTables(request, plan, Mirrors::together));
}

std::vector<int> vulkan_sides() {
  return {16, 24, 32, 48, 64};
}

double vulkan_cost(const gpu::DeviceInfo& device, const OperatorRequest& request,
                   const Plan& plan) {
  const Work& work = plan.work;
  const double pixels = plan.side * plan.side;
  const double fringes = (plan.longest_run == 1 ? 1 : 2) * work.runs;
  const double group_ns = parts_per_screen(request) == 8 ? 8 : 3;
  const double on_device = pixels * (0.11 * work.samples + 0.18 * fringes + group_ns * work.groups +
                                     (7 + 0.05 * plan.side) * work.subgrids);
  const double on_host = 2 * work.samples + 10 * work.runs + 2e5 * plan.grid.planes.count();
  return (device.software ? 1 : 0.005) * on_device + on_host;
}

}  // namespace uvsplat::idg
