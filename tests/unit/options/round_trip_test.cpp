// What the table of options prints must parse to the same options, through every front end.

#include <fstream>
#include <random>
#include <set>

#include <gmock/gmock.h>
#include <unistd.h>
#include <wordexp.h>

#include "cli/parser.hpp"
#include "engine/core/error.hpp"
#include "engine/formats/text/text_file.hpp"
#include "jobs/image/clean_steps.hpp"
#include "jobs/options/command_line.hpp"
#include "jobs/options/image_flags.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat {
namespace {

using testing::HasSubstr;

constexpr unsigned seeds = 100;

/// Fills in the structs directly, so that it shares nothing with the table.
class RandomOptions {
 public:
  explicit RandomOptions(unsigned seed) : random_(seed) {}

  ImagingOptions options() {
    ImagingOptions o;
    fill(o.data);
    fill(o.planes);
    fill(o.calibration);
    fill(o.kernel);
    fill(o.primary_beam);
    fill(o.facets);
    o.clean = clean();
    o.automatic_depth = !o.clean.has_auto_mask() && coin();
    if (o.automatic_depth) {
      o.clean.threshold_jy = 0;
      o.clean.auto_threshold_sigma = 3;
    }
    if (coin()) std::tie(o.width, o.height) = std::pair(count(), count());
    maybe(o.scale_rad, angle());
    o.weighting.scheme =
        one_of({WeightScheme::natural, WeightScheme::uniform, WeightScheme::briggs});
    if (o.weighting.scheme == WeightScheme::briggs) maybe(o.weighting.robustness, real(-2, 2));
    maybe(o.weighting.taper_rad, angle());
    maybe(o.weighting.tukey, TukeyTaper{real(0, 100), real(0, 100)});
    maybe(o.weighting.padding, real(1, 2));
    o.gridder = o.facets.any() ? "cpu" : one_of({"auto", "cpu", "raster"});
    o.deconvolver = one_of({"clark", "hogbom"});
    o.epsilon = one_of({1e-3, 1e-4, real(1e-5, 1e-2)});
    o.method.w = one_of({WMethod::automatic, WMethod::none, WMethod::stacking, WMethod::projection,
                         WMethod::snapshots, WMethod::idg});
    o.method.beam = one_of({BeamMethod::automatic, BeamMethod::projection, BeamMethod::image});
    maybe(o.threads, count());
    maybe(o.beam_limit, real(0.01, 1));
    const double width = angle();
    maybe(o.beam_fitting_size, real(1, 20));
    maybe(o.fits_negatives, coin());
    maybe(o.beam, coin() ? Beam{width, width, 0} : Beam{width, angle(), real(-3, 3)});
    for (double* bytes : {&o.memory_bytes, &o.device_memory_bytes, &o.method.kernel_memory_bytes})
      maybe(*bytes, coin() ? 1e6 * count() : real(1, 1e12));
    for (auto* text : {&o.device.selector, &o.name, &o.reuse_psf, &o.reuse_dirty, &o.start_model})
      maybe(*text, name());
    for (auto* path : {&o.temp_dir, &o.aterms, &o.mask, &o.clean_steps, &o.feather})
      maybe(*path, name());
    for (bool* on : {&o.compress, &o.force, &o.circular_beam, &o.continues, &o.make_psf,
                     &o.no_dirty, &o.cube, &o.save_source_list, &o.update_model, &o.verify,
                     &o.dry_run, &o.common_beam, &o.moments, &o.kelvin, &o.apply_primary_beam})
      *on = coin();
    return o;
  }

  CleanStep step() {
    CleanStep step{one_of({"clark", "hogbom"}), clean()};
    maybe(step.settings.max_noise_jy, real(0, 1));
    if (coin()) step.mask = "/" + name();
    return step;
  }

 private:
  bool coin() { return random_() % 2 == 0; }
  int count() { return 1 + static_cast<int>(random_() % 999); }
  double real(double min, double max) { return std::uniform_real_distribution(min, max)(random_); }
  double angle() { return coin() ? count() * arcsec_rad : std::pow(10, real(-12, 0)); }
  std::string name() {
    return one_of({"plain", "a b.fits", "-dash", "--two", "it's", "$(id) *", "x=y #z", "[a]", "é"});
  }

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  void maybe(auto& target, const auto& value) {
    if (coin()) target = value;
  }

  void fill(DataOptions& data) {
    data.inputs = {"one.ms", "it's two.uvfits"};
    Selection& selection = data.selection;
    selection.mosaic = coin();
    selection.field = selection.mosaic ? one_of({"all", "0,2,5~9"}) : one_of({"", "3", "NGC 253"});
    if (selection.mosaic && coin()) std::swap(selection.mosaic, selection.joins_fields);
    maybe(selection.windows, std::vector{count(), count()});
    maybe(selection.channels, IndexRange{0, count()});
    if (selection.channels && selection.channels->end > 9)
      maybe(selection.channel_gaps, std::vector<IndexRange>{{1, 3}, {5, 9}});
    fill(data.lines);
    maybe(selection.interval, IndexRange{count(), 1000});
    maybe(selection.data_column, name());
    maybe(selection.products, coin() ? std::vector{Product::i, Product::q, Product::v}
                                     : std::vector{Product::xx, Product::yy});
    selection.subtract_model = coin();
    selection.ignore_calibration_tables = coin();
    maybe(selection.gains.file, name());
    if (selection.gains.any())
      maybe(selection.gains.tables, std::vector<std::string>{"sol001", "phase000"});
    maybe(data.uv_range.min, real(0, 100));
    maybe(data.uv_range.max, real(100, 1e10));
    maybe(data.baseline_range_m, UvRange{real(0, 100), real(100, 1e7)});
    maybe(selection.model_column, std::string("PATCH_1"));
    maybe(data.excluded_antennas, std::vector{0, count()});
    maybe(data.exclusions, name());
    maybe(data.shift, SkyDirection{real(0, 2 * pi), (coin() ? 1 : -1) * angle()});
    data.keeps_tangent_plane = coin();
  }

  void fill(LineOptions& lines) {
    using enum SpectralRange::Unit;
    lines.frame = one_of({"", "LSRK", "BARYCENT", "SOURCE", "DATA"});
    maybe(lines.rest_hz, coin() ? 230.538e9 : real(1e6, 1e12));
    lines.optical = coin();
    maybe(lines.velocities.range, std::array{-1e3 * count(), real(-1e6, 1e6)});
    maybe(lines.velocities.width, real(1e-3, 1e5));
    maybe(lines.frequencies.range, std::array{1e6 * count(), real(1e6, 1e12)});
    maybe(lines.frequencies.width, real(1, 1e6));
    maybe(lines.regridding, Regridding::nearest);
    lines.continuum_model = coin();
    if (!lines.continuum_model) maybe(lines.continuum_order, count() % 6);
    const SpectralRange::Unit unit = one_of({channel, hertz, metres_per_second});
    maybe(lines.line_free,
          std::vector<SpectralRange>{{unit, 1.0 * count(), 1e3}, {unit, 2e3, 3e3}});
  }

  void fill(CalibrationOptions& calibration) {
    calibration.automatic = coin();
    if (!calibration.automatic) maybe(calibration.schedule, parse_schedule("p:90s,ap:scan"));
    maybe(calibration.combined, Combination{coin(), coin()});
    maybe(calibration.uv_range.min, real(0, 100));
    maybe(calibration.uv_range.max, real(100, 1e10));
    maybe(calibration.reference, name());
    maybe(calibration.min_snr, real(0, 10));
    maybe(calibration.calibrated, name());
    calibration.overwrite = coin();
  }

  void fill(PlaneOptions& planes) {
    for (int* number :
         {&planes.channels_out, &planes.intervals_out, &planes.spectral_terms, &planes.nterms})
      maybe(*number, count());
    planes.join_channels = coin();
    planes.join_polarizations = coin();
    maybe(planes.mf_weighting, coin());
    maybe(planes.deconvolution_channels, count());
    planes.squared_channel_joining = coin();
    maybe(planes.linked_products, std::vector{Product::q, Product::u});
    maybe(planes.psf_grid, PsfGrid{count(), count()});
  }

  void fill(KernelRequest& kernel) {
    maybe(kernel.shape, kernel_names()[random_() % kernel_names().size()].shape);
    for (int* number : {&kernel.support, &kernel.oversampling, &kernel.bin_cap})
      maybe(*number, count());
    maybe(kernel.padding, real(1, 4));
    maybe(kernel.lookup,
          one_of({KernelLookup::nearest, KernelLookup::linear, KernelLookup::analytic}));
  }

  void fill(BeamOptions& beam) {
    maybe(beam.model, name());
    maybe(beam.diameter_m, real(1, 100));
    maybe(beam.blockage_m, one_of({0.0, real(0, 3)}));
    maybe(beam.frequency_step, real(0, 1));
    maybe(beam.rotation_step_rad, one_of({0.0, angle()}));
    maybe(beam.update_s, real(1, 600));
    maybe(beam.differential, true);
  }

  void fill(FacetOptions& facets) {
    maybe(facets.regions, name());
    maybe(facets.selected, std::vector<std::string>{"north", "Patch 10"});
    maybe(facets.solutions, std::vector<std::filesystem::path>{"a.h5", "b.h5"});
    if (!facets.solutions.empty())
      maybe(facets.soltabs, std::vector<std::string>{"amplitude000", "phase000"});
    if (!facets.soltabs.empty()) maybe(facets.solutions.front(), "my gains.h5");
    for (bool* on :
         {&facets.counts_directions, &facets.beam, &facets.scalar_beam, &facets.smearing})
      *on = coin();
    facets.leakage = one_of({FacetLeakage::all, FacetLeakage::parallel_hands, FacetLeakage::none});
    maybe(facets.feather_pixels, count());
  }

  void fill_controls(CleanSettings& clean) {
    using enum MajorIterationMode;
    clean.mode = one_of({single, dual, full});
    maybe(clean.auto_mask_jy, real(2, 9));
    maybe(clean.auto_mask_nmiter, count() - 1);
    maybe(clean.mgain_boosting, real(0.5, 2));
    clean.skips_final_iteration = coin();
    maybe(clean.border_percent, real(0, 49));
    maybe(clean.horizon_rad, real(-1, 1));
    if (clean.local_rms_beams == 0) return;
    maybe(clean.local_rms.method, LocalRmsMethod::rms_with_min);
    maybe(clean.local_rms.strength, real(0, 1));
    maybe(clean.local_rms.image, "/" + name());
  }

  CleanSettings clean() {
    CleanSettings clean;
    clean.niter = one_of({20000, count(), 2000000000});
    maybe(clean.nmiter, count() - 1);
    for (double* share : {&clean.gain, &clean.mgain, &clean.threshold_jy})
      maybe(*share, real(1e-6, 1));
    maybe(clean.auto_threshold_sigma, one_of({1.0, 3.0, real(0, 3)}));
    maybe(clean.auto_mask_sigma, real(4, 9));
    maybe(clean.local_rms_beams, one_of({25.0, real(1, 50)}));
    fill_controls(clean);
    clean.negatives = one_of({Negatives::allow, Negatives::skip, Negatives::stop});
    Multiscale& multiscale = clean.multiscale;
    multiscale.enabled = coin();
    if (!multiscale.enabled) return clean;
    maybe(multiscale.scales, std::vector{0.0, real(1, 9), real(10, 99)});
    maybe(multiscale.bias, real(0.1, 1));
    maybe(multiscale.max_scales, count());
    maybe(multiscale.shape, ScaleShape::gaussian);
    return clean;
  }

  std::mt19937 random_;
};

void expect_same(const ImagingOptions& parsed, const ImagingOptions& printed) {
  const auto expect = [&](const char* part, auto members) {
    EXPECT_TRUE(members(parsed) == members(printed)) << part << " in\n"
                                                     << image_command_line(parsed) << "\nand\n"
                                                     << image_command_line(printed);
  };
  expect("data", [](const ImagingOptions& o) {
    const DataOptions& data = o.data;
    const SkyDirection shift = data.shift.value_or(SkyDirection{-1, -1});
    return std::tuple(data.inputs, data.selection, data.uv_range, data.excluded_antennas,
                      data.exclusions, data.baseline_range_m, data.keeps_tangent_plane,
                      shift.ra_rad, shift.dec_rad);
  });
  expect("image", [](const ImagingOptions& o) {
    return std::tie(o.width, o.height, o.scale_rad, o.weighting, o.planes, o.primary_beam, o.aterms,
                    o.beam_limit, o.facets, o.apply_primary_beam, o.reuse_psf, o.reuse_dirty);
  });
  expect("gridding", [](const ImagingOptions& o) {
    return std::tie(o.gridder, o.device.selector, o.epsilon, o.kernel, o.method.w, o.method.beam,
                    o.method.kernel_memory_bytes, o.compress, o.force, o.threads, o.memory_bytes,
                    o.device_memory_bytes, o.temp_dir);
  });
  expect("cleaning", [](const ImagingOptions& o) {
    return std::tie(o.deconvolver, o.clean, o.automatic_depth, o.mask, o.clean_steps, o.beam,
                    o.circular_beam, o.continues, o.start_model, o.beam_fitting_size,
                    o.fits_negatives);
  });
  expect("output", [](const ImagingOptions& o) {
    return std::tie(o.name, o.make_psf, o.no_dirty, o.cube, o.save_source_list, o.update_model,
                    o.verify, o.dry_run);
  });
}

/// The words after the program's name, as a POSIX shell splits the line.
std::vector<std::string> shell_words(const std::string& line) {
  wordexp_t split;
  if (wordexp(line.c_str(), &split, WRDE_NOCMD) != 0) throw std::runtime_error(line);
  std::vector<std::string> words(split.we_wordv + 1, split.we_wordv + split.we_wordc);
  wordfree(&split);
  return words;
}

FlagTexts keywords_of(const ImagingOptions& options) {
  ImageFlags flags(options);
  const std::vector<FlagGroup> groups = flags.groups();
  FlagTexts keywords;
  for (const auto& [flag, text] : changed_flags(groups, ImageFlags().groups(), {}))
    keywords[flag->name] = flag->value.empty() ? "true" : text;
  return keywords;
}

ImagingOptions from_keywords(const FlagTexts& keywords,
                             const std::vector<std::filesystem::path>& inputs = {}) {
  ImageFlags flags;
  set_keywords(flags.groups(), keywords);
  return flags.options({{inputs.begin(), inputs.end()}});
}

class RoundTrip : public testing::Test {
 protected:
  ~RoundTrip() override {
    std::error_code ignored;
    std::filesystem::remove(file, ignored);
  }

  const std::string file = testing::TempDir() + "options-" + std::to_string(getpid());
};

TEST_F(RoundTrip, CommandLine) {
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    const ImagingOptions options = RandomOptions(seed).options();
    ImageFlags flags;
    const cli::Command command{.name = "image", .arguments = "INPUT", .groups = flags.groups()};
    const auto parsed = cli::parse({&command, 1}, shell_words(image_command_line(options)));
    expect_same(flags.options(parsed.value().invocation), options);
  }
}

TEST_F(RoundTrip, KeywordsAndConfigFile) {
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    const ImagingOptions options = RandomOptions(seed).options();
    const FlagTexts keywords = keywords_of(options);
    expect_same(from_keywords(keywords, options.data.inputs), options);

    std::string lines;
    for (const auto& [name, text] : keywords) lines += name + " = " + quoted_text(text) + "\n";
    std::ofstream(file) << lines;
    expect_same(from_keywords({{"config", file}}, options.data.inputs), options);
  }
}

TEST_F(RoundTrip, StepsFile) {
  std::vector<CleanStep> steps;
  for (unsigned seed = 0; seed < seeds; ++seed)
    steps.insert(steps.end(), 1 + seed % 3, RandomOptions(seed).step());
  std::ofstream(file) << format_clean_steps(steps);
  EXPECT_TRUE(read_clean_steps(file) == steps);
}

// A new option fails here until RandomOptions sets it.
TEST_F(RoundTrip, ReachesEveryOption) {
  // These have no member of their own in ImagingOptions.
  std::set<std::string> printed{"config", "aterm-config", "quiet", "report"};
  for (unsigned seed = 0; seed < seeds; ++seed) {
    for (const auto& [name, text] : keywords_of(RandomOptions(seed).options()))
      printed.insert(name);
  }
  ImageFlags flags;
  for (const FlagGroup& group : flags.groups()) {
    for (const Flag& flag : group.flags) EXPECT_TRUE(printed.contains(flag.name)) << flag.name;
  }
}

TEST(Keywords, FalseChoosesASwitchsOpposite) {
  EXPECT_EQ(from_keywords({{"mf-weighting", "false"}}).planes.mf_weighting, false);
  EXPECT_FALSE(from_keywords({{"cube", "false"}}).cube);
  EXPECT_EQ(from_keywords({{"name", "false"}}).name, "false");
  EXPECT_THROW(from_keywords({{"cube", "3"}}), UsageError);
  EXPECT_THROW(from_keywords({{"name", ""}}), UsageError);
}

TEST(CopiedCommand, LeavesOutWhatChangesNothing) {
  ImagingOptions options;
  options.data.inputs = {"a.ms"};
  options.scale_rad = 2 * arcsec_rad;
  options.clean.multiscale.bias = 0.3;  // On a command line, this would turn the scales on.
  EXPECT_EQ(image_command_line(options),
            "uvsplat image a.ms --scale 2asec --weight briggs 0.5 --gridder auto");
}

TEST(CopiedCommand, HoldsNamesAsTextWithNoControlCodes) {
  ImagingOptions options;
  options.data.inputs = {"-a\x1b[201~\nrm b'\\.ms"};
  options.data.selection.field = "$(id) it's";
  const std::string line = image_command_line(options);
  EXPECT_THAT(line, HasSubstr(R"( ./$'-a\033[201~\nrm b\'\\.ms' )"));
  EXPECT_THAT(line, HasSubstr(R"( --field '$(id) it'\''s')"));
}

}  // namespace
}  // namespace uvsplat
