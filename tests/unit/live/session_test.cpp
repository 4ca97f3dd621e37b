#include "api/live/session.hpp"

#include <atomic>
#include <semaphore>

#include <gmock/gmock.h>

#include "engine/core/units.hpp"
#include "engine/sim/simulate.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/files.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat::live {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t all_samples = 351 * 6 * 2;

class SessionTest : public testing::Test {
 protected:
  void start(std::uint64_t preview_samples = 0) {
    options.data.inputs = {folder / "sky.uvfits"};
    write_simulation(options.data.inputs.front(), {.sky = "point", .times = 6, .channels = 2}, {});
    session.emplace(
        test::device_options(test::Profile::strict), [this] { on_wake(); }, preview_samples);
    session->open(options);
    request = finish().opened.value();
    apply();
  }

  /// All the news until there is nothing more to do.
  News finish() {
    News all;
    while (true) {
      News news = session->take_news();
      if (news.snapshot) seen.push_back(news.snapshot);
      if (news.opened) all.opened = news.opened;
      if (news.error) all.error = news.error;
      all.imaging_error = news.imaging_error;
      all.effort = news.effort;
      if (!news.busy) return all;
      woken.acquire();
    }
  }

  News apply() {
    session->submit(request);
    return finish();
  }

  void on_wake() {
    if (interrupting.exchange(false)) session->submit(interruption);
    woken.release();
  }

  const Snapshot& shown() const { return *seen.back(); }

  test::ScratchFolder folder;
  ImagingOptions options{.width = 32, .height = 32, .scale_rad = 0.25 * arcsec_rad, .clean = {}};
  Request request;
  Request interruption;  ///< Submitted from the worker's next report, in the middle of a task.
  std::atomic<bool> interrupting = false;
  std::vector<std::shared_ptr<const Snapshot>> seen;
  std::counting_semaphore<> woken{0};
  std::optional<Session> session;
};

std::string message_of(const std::exception_ptr& error) {
  return test::message_of<std::runtime_error>([&] {
    if (error) std::rethrow_exception(error);
  });
}

TEST_F(SessionTest, CutsAndWeightsMatchTheDirectSumWithNoNewPlan) {
  start();
  request.settings.weighting = {WeightScheme::uniform};
  request.settings.cuts.excluded_antennas = {2};
  const News news = apply();
  EXPECT_EQ(news.effort.plans, 1);
  EXPECT_EQ(news.effort.reads, 1);

  LoadedData expected = request.settings.data->samples.data;
  drop_antennas(request.settings.cuts.excluded_antennas, expected.samples, expected.counts);
  apply_weighting(request.settings.weighting, request.settings.gridding.geometry, expected.samples);
  EXPECT_EQ(shown().counts.kept, all_samples * 25 / 27);
  EXPECT_LT(test::dirty_error(shown()[ImageKind::dirty]->host, expected.samples), options.epsilon);
}

TEST_F(SessionTest, ANewerRequestCancelsAnOlderOneUnlessItIsPartOfADrag) {
  start(all_samples / 2);
  EXPECT_EQ(shown().share, 1);
  for (const bool moving : {true, false}) {
    request.settings.weighting.robustness = moving ? 1 : -1;
    interruption = request;
    interruption.settings.weighting.robustness = 2;
    interruption.moving = moving;
    interrupting = true;
    EXPECT_EQ(apply().effort.cancelled, moving ? 0 : 1);
    EXPECT_EQ(shown().settings, interruption.settings);
    EXPECT_EQ(shown().share, 1);
    EXPECT_EQ(shown().counts.kept, all_samples);
  }
}

TEST_F(SessionTest, NoPressOfStepIsLost) {
  start();
  request.recipe.components_per_step = 1;
  request.steps_asked = 3;
  apply();
  EXPECT_EQ(shown().clean.current.components, 3);
  // The source of 1 Jy lies on the centre pixel.
  EXPECT_NEAR(shown().clean.current.model_flux_jy, 1 - std::pow(0.9, 3), 0.005);
  EXPECT_EQ(shown().model_points->count, all_samples);
  ++request.resets_asked;
  apply();
  EXPECT_EQ(shown()[ImageKind::model], nullptr);
  EXPECT_EQ(shown()[ImageKind::residual], shown()[ImageKind::dirty]);
}

TEST_F(SessionTest, FailuresLeaveTheImagesAndPassWithTheNextRequest) {
  start();
  const SharedPlane dirty = shown()[ImageKind::dirty];
  session->open({.data = {{folder / "none.ms"}}});
  EXPECT_THAT(message_of(finish().error), HasSubstr("none.ms"));

  request.settings.cuts.uv_range = {1e9, 2e9};
  EXPECT_THAT(message_of(apply().imaging_error), HasSubstr("no sample is left"));
  session->save({SaveKind::images, folder / "out"});
  EXPECT_THAT(message_of(finish().error), HasSubstr("made no image"));
  EXPECT_EQ(shown()[ImageKind::dirty], dirty);

  request.settings.cuts.uv_range = {};
  request.cleaning = true;
  request.recipe.settings.niter = 5;
  request.recipe.mask.shapes = {{box_outline({{1, 1}, {2, 2}})}};
  EXPECT_THAT(message_of(apply().imaging_error), HasSubstr("the mask holds no pixel"));
  request.recipe.mask = {};
  EXPECT_FALSE(apply().imaging_error);
  EXPECT_EQ(shown()[ImageKind::dirty]->host.pixels, dirty->host.pixels);
  EXPECT_NEAR(shown().clean.current.model_flux_jy, 1 - std::pow(0.9, 5), 0.005);
}

TEST_F(SessionTest, ANewBeamOrAnEmptyMaskKeepsTheModel) {
  start();
  request.recipe.components_per_step = 1;
  request.steps_asked = 2;
  apply();
  const SharedPlane model = shown()[ImageKind::model];

  request.beam = Beam{arcsec_rad, arcsec_rad};
  apply();
  EXPECT_EQ(shown()[ImageKind::model], model);
  // Two pixels from the centre, this beam is at half its height.
  EXPECT_NEAR(
      shown()[ImageKind::restored]->host.at(18, 16) - shown()[ImageKind::residual]->host.at(18, 16),
      model->host.at(16, 16) / 2, 1e-6);

  request.recipe.mask.shapes = {{box_outline({{1, 1}, {2, 2}})}};
  ++request.steps_asked;
  EXPECT_THAT(message_of(apply().imaging_error), HasSubstr("the mask holds no pixel"));
  request.recipe.mask = {};
  ++request.steps_asked;
  apply();
  EXPECT_EQ(shown().clean.current.components, 3);
}

TEST_F(SessionTest, EachInputCountsItsOwnTimeSteps) {
  start();
  // These steps are the middle two of the first file's six.
  const SampleSet& first = request.settings.data->samples.data.samples;
  const double step_s = (first.back().time_s.back() - first.front().time_s.front()) / 5;
  options.data.inputs.push_back(folder / "short.uvfits");
  write_simulation(options.data.inputs.back(),
                   {.sky = "point", .duration_s = 2 * step_s, .times = 2, .channels = 2}, {});
  session->open(options);
  request = finish().opened.value();
  request.settings.cuts.steps = {0, 2};
  apply();
  EXPECT_EQ(shown().counts.kept, 2 * all_samples / 3);
}

TEST_F(SessionTest, TheGridHoldsTheWeightsAndTheKernelPeaksAtOne) {
  options.kernel.support = 6;
  start();
  request.grid = {GridQuantity::kernel};
  apply();
  EXPECT_EQ(shown().grid->support, 6);
  EXPECT_NEAR(shown().grid->plane->levels.maximum, 1, 1e-5);

  // Wherever there is weight, there is a sample within the kernel's reach.
  request.grid = {GridQuantity::weight};
  apply();
  const GridPicture& grid = *shown().grid;
  const HostImage& cells = grid.plane->host;
  const auto peak = std::ranges::max_element(cells.pixels) - cells.pixels.begin();
  const std::div_t place = std::div(static_cast<int>(peak), cells.geometry.width);
  const Point vu{grid.origin.x + place.rem * grid.step.x, grid.origin.y + place.quot * grid.step.y};
  double nearest = 1e9;
  for_each_sample(request.settings.data->samples.data.samples.front(), [&](auto, const Uvw& uvw) {
    const double sign = uvw.w < 0 ? -1 : 1;
    nearest = std::min(nearest, std::hypot(sign * uvw.v - vu.x, sign * uvw.u - vu.y));
  });
  EXPECT_GT(cells.pixels[peak], 0);
  EXPECT_LT(nearest, grid.step.x);
}

TEST(MaskDrawing, ShapesAddAndEraseInOrder) {
  const ImageGeometry geometry{16, 16, 1e-6};
  const auto box = [&](Point low, Point high) {
    return box_outline({offset_of(geometry, low), offset_of(geometry, high)});
  };
  const MaskShape hole{box({2.5, 2.5}, {4.5, 3.5}), true};
  const HostImage mask = rasterize({.shapes = {{box({0.5, 1.5}, {5.5, 4.5})}, hole}}, geometry);
  EXPECT_EQ(std::ranges::count(mask.pixels, 1.0F), 5 * 3 - 2);
  EXPECT_EQ(mask.at(1, 2), 1);
  EXPECT_EQ(mask.at(3, 3), 0);
  EXPECT_EQ(std::ranges::count(rasterize({.shapes = {hole}}, geometry).pixels, 0.0F), 2);
}

}  // namespace
}  // namespace uvsplat::live
