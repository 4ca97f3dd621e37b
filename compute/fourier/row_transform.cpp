#include "compute/fourier/row_transform.hpp"

#include <algorithm>
#include <complex>
#include <vector>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/samples.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr int most_parts = 16;
constexpr int shortest_part = 64;
/// VkFFT is at its best on three passes of radix 8.
constexpr int best_part = 512;
constexpr std::size_t most_kept_plans = 4;

int slab_rows(const gpu::Device& device, int length, int most_rows) {
  // A software driver is fastest within the processor's cache, and a GPU with much work at once.
  const std::size_t aim = device.info().software ? 8 << 20 : 32 << 20;
  const int fitting = std::max(static_cast<int>(aim / sizeof(Complex) / length), 16);
  // Equal slabs, since the last is transformed whole.
  const auto slabs = gpu::groups_for(most_rows, fitting);
  return 2 * static_cast<int>(gpu::groups_for(most_rows, 2 * slabs));
}

}  // namespace

std::optional<LengthSplit> LengthSplit::of(int length) {
  if (length % best_part == 0 && length <= most_parts * best_part) {
    return LengthSplit{length / best_part, best_part};
  }
  int part = shortest_part;
  while (length > most_parts * part) part *= 2;
  if (length % part != 0) return {};
  return LengthSplit{length / part, part};
}

RowTransform::RowTransform(gpu::Device& device, LengthSplit split, int most_rows)
    : device_(device),
      split_(split),
      rows_(slab_rows(device, split.length(), most_rows)),
      slab_(device, sizeof(Complex) * split.length() * rows_),
      scratch_(device, slab_.bytes()) {
  plan_.emplace(device, split.part_length, slab_.whole(), scratch_.whole());
  check_with_impulse();
}

std::shared_ptr<RowTransform> RowTransform::shared(gpu::Device& device, LengthSplit split,
                                                   int most_rows) {
  using Plans = std::vector<std::shared_ptr<RowTransform>>;
  if (!device.transform_plans()) device.transform_plans() = std::make_shared<Plans>();
  Plans& kept = *static_cast<Plans*>(device.transform_plans().get());
  const int ideal_rows = slab_rows(device, split.length(), most_rows);
  const auto work = [&](int rows) { return gpu::groups_for(most_rows, rows) * rows; };
  for (const auto& transform : kept) {
    // Small slabs take many commands, and the last one's unused rows are transformed too.
    if (transform->split().length() == split.length() && 2 * transform->rows() >= ideal_rows &&
        4 * work(transform->rows()) <= 5 * work(ideal_rows)) {
      return transform;
    }
  }
  if (kept.size() == most_kept_plans) kept.erase(kept.begin());
  return kept.emplace_back(std::make_shared<RowTransform>(device, split, most_rows));
}

void RowTransform::transform() {
  device_.commands().record([&](VkCommandBuffer commands) { plan_->record(commands); });
}

void RowTransform::check_with_impulse() {
  constexpr int place = 3;
  std::vector<Complex> row(split_.part_length);
  row[place] = 1;
  device_.commands().fill(slab_.whole());
  slab_.write<Complex>(row);
  transform();
  slab_.read<Complex>(row);
  for (int k = 0; k < split_.part_length; ++k) {
    const auto expected = std::polar(1.0, -2 * pi * place * k / split_.part_length);
    if (std::abs(std::complex<double>(row[k]) - expected) < 2e-6) continue;
    throw ResourceError(
        fmt::format("Fourier transforms of length {} come out wrong on {}; update its driver, or "
                    "choose another device with --device",
                    split_.part_length, device_.info().name));
  }
}

}  // namespace uvsplat
