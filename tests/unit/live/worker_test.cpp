#include "viewer/live/worker.hpp"

#include <atomic>
#include <semaphore>

#include <gmock/gmock.h>

#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_picture.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "jobs/image/image_job.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/files.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat::live {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t all_samples = 351 * 6 * 2;

class WorkerTest : public testing::Test {
 protected:
  WorkerTest() {
    options.width = options.height = 32;
    options.scale_rad = 0.25 * arcsec_rad;
    options.clean = {};
  }

  void start(std::uint64_t preview_samples = 0) {
    options.data.inputs = {folder / "sky.uvfits"};
    write_simulation(options.data.inputs.front(), simulation, {});
    worker.emplace(
        test::device_options(test::Profile::strict), [this] { on_wake(); }, preview_samples);
    worker->open(options);
    request = finish().opened.value();
    apply();
  }

  /// All the news until there is nothing more to do.
  News finish() {
    News all;
    while (true) {
      News news = worker->take_news();
      if (news.snapshot) seen.push_back(news.snapshot);
      if (news.opened) all.opened = news.opened;
      if (news.error) all.error = news.error;
      std::ranges::copy(news.saved, std::back_inserter(all.saved));
      all.imaging_error = news.imaging_error;
      all.effort = news.effort;
      if (!news.busy) return all;
      woken.acquire();
    }
  }

  News apply() {
    worker->submit(request);
    return finish();
  }

  void on_wake() {
    if (interrupting.exchange(false)) worker->submit(interruption);
    woken.release();
  }

  const Snapshot& shown() const { return *seen.back(); }

  test::ScratchFolder folder;
  SimulationOptions simulation{.sky = "point", .times = 6, .channels = 2};
  ImagingOptions options;
  Request request;
  Request interruption;  ///< Submitted from the worker's next report, in the middle of a task.
  std::atomic<bool> interrupting = false;
  std::vector<std::shared_ptr<const Snapshot>> seen;
  std::counting_semaphore<> woken{0};
  std::optional<Worker> worker;
};

std::string message_of(const std::exception_ptr& error) {
  return test::message_of<std::runtime_error>([&] {
    if (error) std::rethrow_exception(error);
  });
}

TEST_F(WorkerTest, CutsAndWeightsMatchTheDirectSumWithNoNewPlan) {
  start();
  request.options.weighting = {WeightScheme::uniform};
  request.options.data.excluded_antennas = {2};
  const News news = apply();
  EXPECT_EQ(news.effort.plans, 1);
  EXPECT_EQ(news.effort.reads, 1);

  LoadedData expected = *request.data;
  for (SampleChunk& chunk : expected.samples)
    antenna_stage({2}).apply({&chunk, 1}, expected.counts);
  apply_weighting(request.options.weighting, request.options.geometry(), expected.samples);
  EXPECT_EQ(shown().counts.kept, all_samples * 25 / 27);
  EXPECT_LT(test::dirty_error(shown()[ImageKind::dirty]->host(), expected.samples),
            options.epsilon);
}

TEST_F(WorkerTest, ANewerRequestCancelsAnOlderOneUnlessItIsPartOfADrag) {
  start(all_samples / 2);
  EXPECT_EQ(shown().share, 1);
  for (const bool moving : {true, false}) {
    request.options.weighting.robustness = moving ? 1 : -1;
    interruption = request;
    interruption.options.weighting.robustness = 2;
    interruption.moving = moving;
    interrupting = true;
    EXPECT_EQ(apply().effort.cancelled, moving ? 0 : 1);
    EXPECT_TRUE(shown().same_dirty_images(interruption));
    EXPECT_EQ(shown().share, 1);
    EXPECT_EQ(shown().counts.kept, all_samples);
  }
}

TEST_F(WorkerTest, NoPressOfStepIsLost) {
  start();
  request.options.components_per_step = 1;
  request.steps_asked = 3;
  apply();
  EXPECT_EQ(shown().clean.current.components, 3);
  // The source of 1 Jy lies on the centre pixel.
  EXPECT_NEAR(shown().clean.current.model_flux_jy, 1 - std::pow(0.9, 3), 0.005);
  EXPECT_EQ(shown().chart->model->count, all_samples);
  ++request.resets_asked;
  apply();
  EXPECT_EQ(shown()[ImageKind::model], nullptr);
  EXPECT_EQ(shown()[ImageKind::residual], shown()[ImageKind::dirty]);
}

TEST_F(WorkerTest, FailuresLeaveTheImagesAndPassWithTheNextRequest) {
  start();
  const SharedPlane dirty = shown()[ImageKind::dirty];
  options.data.inputs = {folder / "none.ms"};
  worker->open(options);
  EXPECT_THAT(message_of(finish().error), HasSubstr("none.ms"));

  request.options.data.uv_range = {1e9, 2e9};
  EXPECT_THAT(message_of(apply().imaging_error), HasSubstr("no sample is left"));
  worker->save({SaveKind::images, folder / "out"});
  EXPECT_THAT(message_of(finish().error), HasSubstr("made no image"));
  EXPECT_EQ(shown()[ImageKind::dirty], dirty);

  request.options.data.uv_range = {};
  request.cleaning = true;
  request.options.clean.niter = 5;
  request.mask.shapes = {{box_outline({{1, 1}, {2, 2}})}};
  EXPECT_THAT(message_of(apply().imaging_error), HasSubstr("the mask holds no pixel"));
  request.mask = {};
  EXPECT_FALSE(apply().imaging_error);
  EXPECT_EQ(shown()[ImageKind::dirty]->host().pixels, dirty->host().pixels);
  EXPECT_NEAR(shown().clean.current.model_flux_jy, 1 - std::pow(0.9, 5), 0.005);
}

TEST_F(WorkerTest, ANewBeamOrAnEmptyMaskKeepsTheModel) {
  start();
  request.options.components_per_step = 1;
  request.steps_asked = 2;
  apply();
  const SharedPlane model = shown()[ImageKind::model];

  request.options.beam = Beam{arcsec_rad, arcsec_rad};
  apply();
  EXPECT_EQ(shown()[ImageKind::model], model);
  // Two pixels from the centre, this beam is at half its height.
  EXPECT_NEAR(shown()[ImageKind::restored]->host().at(18, 16) -
                  shown()[ImageKind::residual]->host().at(18, 16),
              model->host().at(16, 16) / 2, 1e-6);

  request.mask.shapes = {{box_outline({{1, 1}, {2, 2}})}};
  ++request.steps_asked;
  EXPECT_THAT(message_of(apply().imaging_error), HasSubstr("the mask holds no pixel"));
  request.mask = {};
  ++request.steps_asked;
  apply();
  EXPECT_EQ(shown().clean.current.components, 3);
}

TEST_F(WorkerTest, EachInputCountsItsOwnTimeSteps) {
  start();
  // These steps are the middle two of the first file's six.
  const SampleSet& first = request.data->samples;
  const double step_s = (first.back().time_s.back() - first.front().time_s.front()) / 5;
  options.data.inputs.push_back(folder / "short.uvfits");
  write_simulation(options.data.inputs.back(),
                   {.sky = "point", .duration_s = 2 * step_s, .times = 2, .channels = 2}, {});
  worker->open(options);
  request = finish().opened.value();
  request.set_steps({0, 2});
  apply();
  EXPECT_EQ(shown().counts.kept, 2 * all_samples / 3);
}

TEST_F(WorkerTest, TheGridHoldsTheWeightsAndTheKernelPeaksAtOne) {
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
  const HostImage& cells = grid.plane->host();
  const auto peak = std::ranges::max_element(cells.pixels) - cells.pixels.begin();
  const std::div_t place = std::div(static_cast<int>(peak), cells.geometry.width);
  const Point vu{grid.origin.x + place.rem * grid.step.x, grid.origin.y + place.quot * grid.step.y};
  double nearest = 1e9;
  for_each_sample(request.data->samples.front(), [&](auto, const Uvw& uvw) {
    const double sign = uvw.w < 0 ? -1 : 1;
    nearest = std::min(nearest, std::hypot(sign * uvw.v - vu.x, sign * uvw.u - vu.y));
  });
  EXPECT_GT(cells.pixels[peak], 0);
  EXPECT_LT(nearest, grid.step.x);
}

class PlanesTest : public WorkerTest {
 protected:
  PlanesTest() {
    write_text_file(folder / "sky.txt",
                    "east north flux q index\n0asec 0asec 1 0.2 -0.7\n1asec 2asec 0.5 -0.1 1\n");
    simulation = {.sky = folder / "sky.txt",
                  .times = 6,
                  .frequency_hz = 1.5e9,
                  .bandwidth_hz = 6e8,
                  .channels = 4,
                  .noise_jy = 0.05,
                  .feeds = "linear"};
    options.gridder = "cpu";
    options.clean = {.niter = 60, .auto_threshold_sigma = 3};
  }

  /// Saves the worker's images, and compares each with that of a job with `options`.
  void expect_files_of_job(std::size_t count) {
    worker->save({SaveKind::images, folder / "live"});
    const News news = finish();
    ASSERT_FALSE(news.error) << message_of(news.error);
    options.name = folder / "job";
    const std::vector<std::filesystem::path> made = run_imaging(options, {}).outputs;
    ASSERT_EQ(made.size(), count);
    ASSERT_EQ(news.saved.at(0).files.size(), count);
    for (std::size_t i = 0; i < count; ++i) {
      if (made[i].extension() != ".fits") continue;
      const FitsImage expected = read_fits_image(made[i]);
      const FitsImage saved = read_fits_image(news.saved[0].files[i]);
      EXPECT_THAT(saved.image.pixels,
                  testing::Pointwise(testing::NanSensitiveFloatEq(), expected.image.pixels))
          << made[i];
      EXPECT_EQ(saved.beam, expected.beam) << made[i];
      EXPECT_EQ(saved.frequency_hz, expected.frequency_hz) << made[i];
    }
  }

  void expect_shown(ImageKind kind, const std::string& file) {
    EXPECT_THAT(shown()[kind]->host().pixels,
                testing::Pointwise(testing::NanSensitiveFloatEq(),
                                   read_fits_image(folder / file).image.pixels));
  }
};

TEST_F(PlanesTest, JoinedChannelsAreThoseOfTheJobAndTheSliderOnlyShowsThem) {
  options.data.selection.products = {Product::i, Product::q};
  options.planes = {.channels_out = 2, .intervals_out = 2, .join_channels = true};
  start();
  // New cuts, a new beam and a second run of CLEAN must leave no trace of the first.
  request.set_channels({1, 4});
  options.data.selection.channels = {1, 4};
  request.options.data.excluded_antennas = options.data.excluded_antennas = {2};
  apply();
  ++request.resets_asked;
  request.options.circular_beam = options.circular_beam = true;
  const int plans = apply().effort.plans;
  // For each interval: three PSFs, and for each product a figure and three planes of four images.
  expect_files_of_job(2 * (3 + 2 * (1 + 3 * 4)));
  EXPECT_EQ(shown().planes->size(), 12);
  expect_shown(ImageKind::restored, "job-t0000-MFS-I-image.fits");

  seen.clear();
  request.plane = {1, 1, 1};
  EXPECT_EQ(apply().effort.plans, plans);
  for (const auto& snapshot : seen) EXPECT_TRUE(snapshot->clean.stop);
  expect_shown(ImageKind::restored, "job-t0001-0001-Q-image.fits");
  expect_shown(ImageKind::psf, "job-t0001-0001-psf.fits");
  EXPECT_EQ(shown().points->count, 325 * 3 * 2);
  EXPECT_EQ(shown().chart->model->count, 325 * 3 * 2);
}

TEST_F(PlanesTest, TaylorTermsAreThoseOfTheJob) {
  options.planes.nterms = 2;
  start();
  expect_files_of_job(11);
  request.plane = {.term = alpha_term};
  apply();
  expect_shown(ImageKind::restored, "job-alpha.fits");
  EXPECT_NEAR(shown()[ImageKind::restored]->host().at(16, 16), -0.7, 0.1);
}

TEST_F(PlanesTest, OnePlaneWithScalesAndARoundBeamIsThatOfTheJob) {
  options.clean.multiscale = {.enabled = true, .scales = {0, 6}};
  options.circular_beam = true;
  start();
  expect_files_of_job(6);
}

TEST_F(PlanesTest, ACutMovesTheFrequencyAndSavingReplacesTheEarlierImage) {
  start();
  expect_files_of_job(6);
  // Only the highest channel reaches so far.
  request.options.data.uv_range.min = 0.95 * request.data->extent.max_uv;
  request.cleaning = false;
  ++request.resets_asked;
  apply();
  worker->save({SaveKind::images, folder / "live"});
  EXPECT_FALSE(finish().error);
  EXPECT_EQ(read_fits_image(folder / "live-dirty.fits").frequency_hz, 1.725e9);
  EXPECT_FALSE(std::filesystem::exists(folder / "live-model.fits"));
  EXPECT_TRUE(std::filesystem::exists(folder / "job-model.fits"));
}

TEST_F(PlanesTest, APlaneWithoutSamplesIsBlank) {
  options.planes.channels_out = 4;
  start();
  // Only the highest channel reaches so far.
  request.options.data.uv_range.min = 0.95 * request.data->extent.max_uv;
  request.plane = {.channel = 0};
  request.grid = GridRequest();
  EXPECT_FALSE(apply().imaging_error);
  EXPECT_TRUE(shown().blank);
  EXPECT_EQ(shown().points, nullptr);
  request.plane = {.channel = 3};
  request.ripple = Bounds{{-arcsec_rad, -arcsec_rad}, {arcsec_rad, arcsec_rad}};
  EXPECT_FALSE(apply().imaging_error);
  EXPECT_FALSE(shown().blank);
  EXPECT_EQ(shown().points->count, shown().counts.kept);
  EXPECT_TRUE(shown().ripple.has_value());
}

TEST_F(PlanesTest, EachOptionOfTheGriddingGivesTheImagesOfTheJob) {
  const ImagingOptions plain = options;
  const std::vector<std::pair<std::size_t, std::function<void()>>> cases{
      {6, [&] { options.method.w = WMethod::idg; }},
      {6, [&] { options.method.w = WMethod::snapshots; }},
      {6, [&] { options.compress = options.verify = true; }},
      {6, [&] { options.data.shift = SkyDirection{1e-6 + 150 * degree_rad, 40 * degree_rad}; }},
      {8, [&] { options.primary_beam = {.model = "gaussian", .diameter_m = 3000}; }},
      {6, [&] { options.no_dirty = options.save_source_list = true; }}};
  start();
  for (const auto& [files, change] : cases) {
    options = plain;
    options.data.inputs = {folder / "sky.uvfits"};
    change();
    worker->open(options);
    request = finish().opened.value();
    ASSERT_FALSE(apply().imaging_error);
    expect_files_of_job(files);
  }
  EXPECT_EQ(test::read_file(folder / "live-sources.txt"),
            test::read_file(folder / "job-sources.txt"));
}

TEST_F(PlanesTest, TheCorrectedImageIsTheRestoredOneOverTheBeam) {
  options.primary_beam = {.model = "gaussian", .diameter_m = 4000};
  start();
  expect_files_of_job(8);
  const float apparent = shown()[ImageKind::restored]->host().at(12, 24);
  request.corrected = true;
  apply();
  expect_shown(ImageKind::restored, "job-image-pb.fits");
  const float beam = read_fits_image(folder / "job-beam.fits").image.at(12, 24);
  EXPECT_LT(beam, 0.97);
  EXPECT_FLOAT_EQ(shown()[ImageKind::restored]->host().at(12, 24), apparent / beam);
}

TEST_F(PlanesTest, ItContinuesFromAnEarlierModelAndResetsToIt) {
  options.data.inputs = {folder / "sky.uvfits"};
  write_simulation(options.data.inputs.front(), simulation, {});
  options.name = folder / "job";
  options.clean.niter = 10;
  const double earlier_jy = run_imaging(options, {}).headline().model_flux_jy;
  std::filesystem::remove(options.data.inputs.front());
  options.continues = true;
  start();
  EXPECT_GT(shown().model_flux_jy, earlier_jy + 0.1);
  request.cleaning = false;
  ++request.resets_asked;
  apply();
  EXPECT_NEAR(shown().model_flux_jy, earlier_jy, 1e-6);
}

TEST_F(WorkerTest, WideningACutAfterCleaningBringsItsSamplesBack) {
  options.data.excluded_antennas = {2, 3};
  options.clean.niter = 5;
  start();
  request.cleaning = false;
  request.options.data.excluded_antennas = {2};
  const int plans = apply().effort.plans;
  request.options.data.excluded_antennas = {};
  EXPECT_EQ(apply().effort.plans, plans);
  LoadedData expected = *request.data;
  apply_weighting(options.weighting, options.geometry(), expected.samples);
  EXPECT_EQ(shown().counts.kept, all_samples);
  EXPECT_LT(test::dirty_error(shown()[ImageKind::dirty]->host(), expected.samples),
            options.epsilon);
}

TEST(MaskDrawing, ShapesAddAndEraseInOrder) {
  const ImageGeometry geometry{16, 16, 1e-6};
  const auto box = [&](Point low, Point high) {
    return box_outline({offset_of(geometry, low), offset_of(geometry, high)});
  };
  const SkyShape hole{box({2.5, 2.5}, {4.5, 3.5}), true};
  const HostImage mask = rasterize({.shapes = {{box({0.5, 1.5}, {5.5, 4.5})}, hole}}, geometry);
  EXPECT_EQ(std::ranges::count(mask.pixels, 1.0F), 5 * 3 - 2);
  EXPECT_EQ(mask.at(1, 2), 1);
  EXPECT_EQ(mask.at(3, 3), 0);
  EXPECT_EQ(std::ranges::count(rasterize({.shapes = {hole}}, geometry).pixels, 0.0F), 2);
}

}  // namespace
}  // namespace uvsplat::live
