#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "compute/sparse_image.hpp"
#include "compute/vulkan/smooth_pattern.hpp"
#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/gpu/counters.hpp"
#include "engine/gpu/memory.hpp"
#include "engine/gpu/reflection.hpp"
#include "jobs/image/memory_plan.hpp"
#include "spirv/backend.hpp"
#include "tests/support/devices.hpp"

namespace uvsplat::test {
namespace {

constexpr std::size_t megabyte = 1 << 20;
using Words = std::vector<std::uint32_t>;

Words words_of(const gpu::Buffer& buffer) {
  Words words(buffer.bytes() / 4);
  buffer.read(std::span(words));
  return words;
}

Words counting(std::size_t count, std::uint32_t first) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

class Streams : public testing::TestWithParam<Profile> {
 protected:
  /// Since the last call.
  WorkCounts lap() {
    const WorkCounts earlier = std::exchange(counted, gpu::counts(device));
    return counted - earlier;
  }

  VulkanBackend backend{device_options(GetParam())};
  gpu::Device& device = backend.device();
  gpu::Commands& commands = device.commands();
  WorkCounts counted;
  std::mt19937 random{5};
};

TEST_P(Streams, HoldMoreBuffersThanADeviceAllowsAllocations) {
  std::vector<gpu::Buffer> buffers;
  for (std::uint32_t i = 0; i < 4200; ++i)
    commands.fill(buffers.emplace_back(device, 4096).whole(), i);
  EXPECT_LE(lap().allocations, 3);
  for (std::uint32_t i = 0; i < 4200; i += 97) EXPECT_EQ(words_of(buffers[i]), Words(1024, i));
}

TEST_P(Streams, KeepEachBuffersContentsWhileOthersComeAndGo) {
  gpu::keep_freed_memory(device, true);
  std::vector<std::pair<gpu::Buffer, std::uint32_t>> held(12);
  for (std::uint32_t round = 0; round < 200; ++round) {
    const std::size_t count = 1 + (random() % (3 * megabyte / 4) >> random() % 10);
    // The source goes while the copy is still to run, and the next one takes its memory.
    const gpu::Buffer source = gpu::upload<std::uint32_t>(device, counting(count, round));
    auto& [buffer, first] = held[random() % held.size()];
    if (buffer && round % 16 == 0) {
      ASSERT_TRUE(words_of(buffer) == counting(buffer.bytes() / 4, first));
    }
    buffer = gpu::Buffer(device, source.bytes());
    first = round;
    commands.copy(source.whole(), buffer.whole());
  }
  for (const auto& [buffer, first] : held)
    EXPECT_TRUE(words_of(buffer) == counting(buffer.bytes() / 4, first));
  held.clear();
  gpu::keep_freed_memory(device, false);
  commands.finish();
  // The gaps have joined again.
  lap();
  for (int i = 0; i < 4; ++i) held.emplace_back(gpu::Buffer(device, 2 * megabyte), 0);
  EXPECT_EQ(lap().allocations, 0);
}

TEST_P(Streams, NeitherWaitNorAllocateForSmallWritesAndFrees) {
  const gpu::Buffer all(device, 20 * 400);
  const auto write_all = [&] {
    for (std::uint32_t i = 0; i < 20; ++i) {
      const gpu::Texture texture(device, {.width = 64, .height = 64});
      const gpu::Buffer part = gpu::upload<std::uint32_t>(device, counting(100, 100 * i));
      commands.copy(part.whole(), all.range(std::size_t{400} * i, 400));
    }
  };
  write_all();
  lap();
  write_all();
  EXPECT_EQ(words_of(all), counting(2000, 0));
  const WorkCounts work = lap();
  EXPECT_EQ(work.allocations, 0);
  EXPECT_EQ(work.full_waits, 1);
  EXPECT_EQ(work.uploaded_bytes, 8000);
  EXPECT_EQ(work.downloaded_bytes, 8000);
}

TEST_P(Streams, KeepWritesInOrderWhenTheRingWraps) {
  constexpr std::size_t count = 200'001;
  constexpr std::uint32_t parts = 50;
  gpu::Buffer part(device, 4 * count);
  gpu::Buffer all(device, 4 * count * parts);
  for (std::uint32_t i = 0; i < parts; ++i) {
    part.write<std::uint32_t>(counting(count, i * count));
    commands.copy(part.whole(), all.range(4 * count * i, 4 * count));
  }
  EXPECT_TRUE(words_of(all) == counting(count * parts, 0));
  commands.fill(all.whole());
  all.write<std::uint32_t>(counting(count * parts, 7));
  EXPECT_TRUE(words_of(all) == counting(count * parts, 7));
}

TEST_P(Streams, WaitOnlyForTheSubmissionThatAReadNeeds) {
  const gpu::Buffer early(device, 8, gpu::Placement::host);
  const gpu::Buffer late(device, 8, gpu::Placement::host);
  commands.fill(early.whole(), 1);
  commands.submit();
  commands.fill(late.whole(), 2);
  commands.submit();
  EXPECT_EQ(words_of(early), Words(2, 1));
  EXPECT_EQ(lap().full_waits, 0);
  EXPECT_EQ(words_of(late), Words(2, 2));
  EXPECT_EQ(lap().full_waits, 1);
}

TEST_P(Streams, GiveLargeBlocksBackUnlessAskedToKeepThem) {
  const auto use = [&](std::size_t bytes) {
    const gpu::Buffer buffer(device, bytes);
    commands.fill(buffer.range(0, 4));
  };
  for (int i = 0; i < 3; ++i) use(20 * megabyte);
  EXPECT_LT(gpu::held_bytes(device), 21 * megabyte);
  commands.finish();
  EXPECT_EQ(gpu::held_bytes(device), 0);

  gpu::keep_freed_memory(device, true);
  lap();
  for (int i = 0; i < 3; ++i) use((20 - i) * megabyte);
  EXPECT_EQ(lap().allocations, 1);
  for (int i = 21; i < 27; ++i) use(i * megabyte);
  EXPECT_LT(gpu::held_bytes(device), (27 + 32) * megabyte);
  gpu::keep_freed_memory(device, false);
  commands.finish();
  EXPECT_EQ(gpu::held_bytes(device), 0);
}

TEST_P(Streams, PutBarriersOnlyBetweenDependentCommands) {
  const gpu::Buffer buffer(device, 64, gpu::Placement::host);
  commands.fill(buffer.range(0, 16), 1);
  commands.fill(buffer.range(16, 16), 2);
  EXPECT_EQ(lap().barriers, 0);
  commands.copy(buffer.range(8, 16), buffer.range(32, 16));
  EXPECT_EQ(lap().barriers, 1);
  commands.copy(buffer.range(8, 16), buffer.range(48, 16));
  EXPECT_EQ(lap().barriers, 0);
  commands.fill(buffer.range(8, 4), 3);
  EXPECT_EQ(lap().barriers, 1);
  EXPECT_EQ(words_of(buffer), (Words{1, 1, 3, 1, 2, 2, 2, 2, 1, 1, 2, 2, 1, 1, 2, 2}));
}

TEST_P(Streams, SendOnlyTheNonzeroPixelsOfASparseImage) {
  HostImage pixels({601, 400, 1e-5});
  const auto image = backend.make_image(pixels.geometry);
  for (const int count : {0, 300, 400'000}) {
    for (int i = 0; i < count; ++i)
      pixels.pixels[random() % pixels.pixels.size()] = static_cast<float>(i - 100);
    backend.upload(pixels, *image);
    lap();
    const std::vector<PixelValue> listed = nonzero_pixels(backend, *image);
    HostImage found(pixels.geometry);
    for (const auto& [x, y, value] : listed) found.at(x, y) += value;
    EXPECT_TRUE(std::ranges::equal(found.pixels, pixels.pixels));
    if (count > 300) continue;
    const WorkCounts work = lap();
    EXPECT_EQ(work.downloaded_bytes, 4 + 12 * std::ssize(listed));
    EXPECT_EQ(work.full_waits, 1);
  }
}

TEST_P(Streams, MultiplyByASmoothPatternFromItsCoarseGrid) {
  const ImageGeometry geometry{131, 70, 0.016};
  HostImage twos(geometry);
  std::ranges::fill(twos.pixels, 2.0F);
  const auto source = backend.make_image(geometry);
  const auto target = backend.make_image(geometry);
  backend.upload(twos, *source);
  // These give steps of 1, 3 and 26 pixels.
  for (const double reach : {2.0, 0.8, 0.1}) {
    const auto wave = [&](double l, double m) { return std::cos(5 * reach * (l + 0.5 * m) + 1); };
    const SmoothPattern pattern(device, geometry, reach, [&](auto l, auto m, auto values) {
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = static_cast<float>(wave(l[i % l.size()], m[i / l.size()]));
    });
    pattern.multiply(*source, *target);
    pattern.add_product(*source, *target, 0.5);
    const HostImage found = backend.download(*target);
    for (int y = 0; y < geometry.height; ++y) {
      for (int x = 0; x < geometry.width; ++x) {
        ASSERT_NEAR(found.at(x, y),
                    geometry.on_sky(x, y) ? 3 * wave(geometry.l(x), geometry.m(y)) : 0, 3e-4);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Profiles, Streams, testing::Values(Profile::native, Profile::strict),
                         testing::PrintToStringParamName());

TEST(Reflection, FindsTheStorageBuffersThatAShaderMayWrite) {
  constexpr std::uint32_t storage_buffers = 0b1011;
  EXPECT_EQ(gpu::written_bindings(embedded::backend_apply_comp) & storage_buffers, 0b1000);
  EXPECT_EQ(gpu::written_bindings(embedded::backend_interpolate_comp) & storage_buffers, 0b0001);
}

TEST(DeviceMemory, IsPlannedFromTheBudgetInStepsThatRepeat) {
  EXPECT_EQ(gpu::usable_heap_bytes(8000, 0), 8000);
  EXPECT_EQ(gpu::usable_heap_bytes(8000, 9000), 8000);
  EXPECT_EQ(gpu::usable_heap_bytes(8000, 7400), 7000);
  EXPECT_EQ(gpu::usable_heap_bytes(8000, 7700), 7000);
  EXPECT_EQ(gpu::usable_heap_bytes(8000, 600), 600);
}

TEST(DeviceMemory, CountsTowardsTheHostsOnAnIntegratedGpu) {
  VulkanBackend backend(device_options(Profile::native));
  auto& info = const_cast<gpu::DeviceInfo&>(backend.device().info());
  info.software = false;
  info.kind = "discrete GPU";
  EXPECT_LT(fixed_bytes_on_host(backend, {64, 64, 1e-5}, 1e9), 1e6);
  info.kind = "integrated GPU";
  EXPECT_GT(fixed_bytes_on_host(backend, {64, 64, 1e-5}, 1e9), 0.9e9);
}

}  // namespace
}  // namespace uvsplat::test
