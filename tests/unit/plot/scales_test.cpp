#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "engine/core/units.hpp"
#include "engine/plot/captions.hpp"
#include "engine/plot/colour_map.hpp"
#include "engine/plot/font.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "engine/plot/stretch.hpp"
#include "engine/plot/ticks.hpp"

namespace uvsplat {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

TEST(ColourMap, LuminanceRisesAlongEveryMap) {
  for (const ColourMap map : colour_maps) {
    double previous = -1;
    for (int i = 0; i <= 32; ++i) {
      const Rgb colour = colour_at(map, i / 32.0);
      const double luminance = 0.2126 * std::pow(colour.red, 2.2) +
                               0.7152 * std::pow(colour.green, 2.2) +
                               0.0722 * std::pow(colour.blue, 2.2);
      EXPECT_GT(luminance, previous) << name_of(map) << ' ' << i;
      previous = luminance;
    }
    EXPECT_EQ(colour_at(map, NAN), colour_at(map, -3));
    EXPECT_EQ(colour_at(map, 7), colour_at(map, 1));
  }
}

TEST(Stretch, FollowsItsFormula) {
  EXPECT_DOUBLE_EQ((Stretch{StretchKind::linear, 2, 6}.fraction(3)), 0.25);
  EXPECT_DOUBLE_EQ((Stretch{StretchKind::sqrt, 2, 6}.fraction(3)), 0.5);
  EXPECT_DOUBLE_EQ((Stretch{StretchKind::log, 0, 99, 1}.fraction(9)), 0.5);
  EXPECT_DOUBLE_EQ((Stretch{StretchKind::asinh, 0, std::sinh(4), 1}.fraction(std::sinh(1))), 0.25);
}

TEST(Stretch, AnyLevelsGiveAnInvertibleCurveWithSpacedTicks) {
  std::mt19937 random(1);
  const auto decades = [&](double low, double high) {
    return std::pow(10.0, std::uniform_real_distribution(low, high)(random));
  };
  for (int trial = 0; trial < 400; ++trial) {
    const double noise = decades(-12, 6);
    const double median = trial % 3 == 0 ? noise * decades(0, 4) : 0;
    const ImageLevels levels{median - noise * decades(0, 2), median + noise * decades(0, 6), median,
                             noise};
    const Stretch stretch = automatic_stretch(levels, stretch_kinds[trial % 4]);
    for (const double fraction : {0.0, 0.3, 1.0}) {
      EXPECT_NEAR(stretch.fraction(stretch.value(fraction)), fraction, 1e-6) << trial;
    }
    const std::vector<double> ticks = stretch_ticks(stretch, 0.05);
    EXPECT_GE(ticks.size(), 2U) << trial;
    for (std::size_t i = 1; i < ticks.size(); ++i) {
      EXPECT_GE(stretch.fraction(ticks[i]) - stretch.fraction(ticks[i - 1]), 0.05) << trial;
    }
  }
}

TEST(Stretch, ShowsAFaintJetAndKeepsARingsContrast) {
  const Stretch jet = automatic_stretch({-0.003, 1.5, 0, 5e-4, 0.008});
  EXPECT_LT(jet.fraction(0), 0.1);
  EXPECT_GT(jet.fraction(0.008), 0.2);
  const Stretch ring = automatic_stretch({-0.02, 1, 0, 0.01, 0.45});
  EXPECT_LT(ring.fraction(0.5), 0.6);
}

TEST(Levels, NoiseIgnoresSourcesAndBlanks) {
  HostImage image({300, 300, arcsec_rad});
  std::mt19937 random(2);
  std::normal_distribution<float> noise(5, 2);
  for (float& pixel : image.pixels) pixel = noise(random);
  for (int x = 0; x < 300; ++x) {
    image.at(x, 7) = 1000;
    image.at(x, 8) = x % 2 == 0 ? NAN : INFINITY;
  }
  const ImageLevels levels = measure_levels(image);
  EXPECT_NEAR(levels.median, 5, 0.06);
  EXPECT_NEAR(levels.noise, 2, 0.06);
  EXPECT_NEAR(levels.emission, 995, 0.06);
  EXPECT_EQ(levels.maximum, 1000);
}

TEST(Ticks, AreRoundWithFittingUnits) {
  EXPECT_DOUBLE_EQ(round_step(102.4, 8), 20);
  EXPECT_DOUBLE_EQ(round_step(0.03, 6), 0.005);
  EXPECT_THAT(multiples_between(-0.15, 0.2, 0.1),
              ElementsAre(DoubleEq(-0.1), 0, DoubleEq(0.1), DoubleEq(0.2)));
  EXPECT_EQ(tick_label(-3 * 0.1), "−0.3");
  EXPECT_EQ(tick_label(-0.0), "0");
  EXPECT_EQ(angle_unit_for(1.3e-4 * arcsec_rad).name, "µas");
  EXPECT_EQ(angle_unit_for(50 * 60 * arcsec_rad).name, "arcmin");
  EXPECT_EQ(brightness_unit_for(0.3, "JY/BEAM").name, "mJy/beam");
  EXPECT_EQ(brightness_unit_for(0.3, "K").size, 1);
}

TEST(Sexagesimal, CarriesWrapsAndKeepsTheSign) {
  EXPECT_EQ(format_right_ascension(187.70593075 * degree_rad, 3), "12h30m49.423s");
  EXPECT_EQ(format_right_ascension(-15 * degree_rad, 0), "23h00m00s");
  EXPECT_EQ(format_right_ascension(-1e-12, 2), "00h00m00.00s");
  EXPECT_EQ(format_declination(12.39112331 * degree_rad, 2), "+12°23′28.04″");
  EXPECT_EQ(format_declination(-59.9996 * arcsec_rad, 2), "−00°01′00.00″");
}

TEST(Captions, LeaveOutWhatIsUnknown) {
  EXPECT_EQ(
      observation_caption(
          {.telescope = "VLBA ", .start_time_s = 53901.9 * 86400, .centre_frequency_hz = 8.1e9}),
      "VLBA  ·  8.1 GHz  ·  2006-06-15");
  EXPECT_EQ(observation_caption({}), "");
  EXPECT_EQ(beam_caption({3.29e-3 * arcsec_rad, 1.287e-3 * arcsec_rad, -20 * degree_rad}),
            "Beam 3.29 × 1.29 mas at −20°");
}

TEST(Font, TextIsAntiAliasedAndCutBetweenCharacters) {
  const TextMask mask = render_text("O", 30);
  EXPECT_THAT(mask.coverage, testing::IsSupersetOf({0, 255}));
  EXPECT_THAT(mask.coverage, testing::Contains(testing::AllOf(testing::Gt(60), testing::Lt(200))));
  const std::string cut = fit_text("µµµµµµµµµµµµµµµµµµµµ", 16, 80);
  EXPECT_THAT(cut, testing::EndsWith("µ…"));
  EXPECT_LE(text_width(cut, 16), 80);
  EXPECT_EQ(text_width("\xe2\x82", 16), text_width("\ufffd", 16));
}

}  // namespace
}  // namespace uvsplat
