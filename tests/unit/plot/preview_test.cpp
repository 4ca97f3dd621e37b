#include "engine/plot/preview.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <vector>

#include <gtest/gtest.h>
#include <png.h>

#include "engine/core/units.hpp"
#include "engine/plot/colour_map.hpp"
#include "engine/plot/resample.hpp"

namespace uvsplat {
namespace {

bool is_grey(Rgb colour) {
  return colour.red == colour.green && colour.green == colour.blue;
}

/// A decoded preview, whose image panel is found as the first run of coloured columns.
class Picture {
 public:
  explicit Picture(const HostImage& image, const PreviewOptions& options = {}) {
    const std::string bytes = encode_preview_png(image, options);
    png_image png{.version = PNG_IMAGE_VERSION};
    png_image_begin_read_from_memory(&png, bytes.data(), bytes.size());
    png.format = PNG_FORMAT_RGB;
    page_width = static_cast<int>(png.width);
    page_height = static_cast<int>(png.height);
    pixels_.resize(static_cast<std::size_t>(page_width) * page_height);
    if (!png_image_finish_read(&png, nullptr, pixels_.data(), 0, nullptr))
      throw std::runtime_error(png.message);
    while (coloured_rows(left_).empty()) ++left_;
    while (!coloured_rows(left_ + width).empty()) ++width;
    const std::vector<int> rows = coloured_rows(left_ + width / 2);
    top_ = rows.front();
    height = rows.back() - top_ + 1;
  }

  /// From the panel's top left corner.
  Rgb at(int x, int y) const { return pixels_.at((top_ + y) * page_width + left_ + x); }

  int page_width = 0;
  int page_height = 0;
  int width = 0;
  int height = 0;

 private:
  std::vector<int> coloured_rows(int x) const {
    std::vector<int> rows;
    for (int y = 0; y < page_height; ++y) {
      if (!is_grey(pixels_.at(y * page_width + x))) rows.push_back(y);
    }
    return rows;
  }

  std::vector<Rgb> pixels_;
  int left_ = 0;
  int top_ = 0;
};

const Rgb darkest = colour_at(ColourMap::inferno, 0);
const Rgb brightest = colour_at(ColourMap::inferno, 1);

TEST(Preview, EastIsLeftAndNorthIsUp) {
  HostImage image({8, 8, arcsec_rad});
  image.at(1, 6) = 1;
  const Picture picture(image);
  ASSERT_EQ(picture.width, 800);
  ASSERT_EQ(picture.height, 800);
  EXPECT_EQ(picture.at(100, 100), brightest);
  EXPECT_EQ(picture.at(199, 199), brightest);
  EXPECT_EQ(picture.at(200, 199), darkest);
  EXPECT_EQ(picture.at(150, 650), darkest);
}

TEST(Preview, TheZeroTicksPointAtTheCentrePixel) {
  const Picture picture(HostImage({8, 8, arcsec_rad}));
  EXPECT_EQ(picture.at(450, 806), Rgb{});
  EXPECT_EQ(picture.at(-7, 349), Rgb{});
  EXPECT_EQ(picture.at(400, 806), (Rgb{255, 255, 255}));
}

TEST(Preview, AnyShapeAndConstantFitsThePage) {
  for (const auto& [width, height] :
       {std::pair{1, 1}, {600, 150}, {333, 999}, {9000, 2}, {1, 5000}}) {
    for (const float value : {0.0F, -3e-30F, 3e38F}) {
      HostImage image({width, height, 1e-6 * arcsec_rad});
      std::ranges::fill(image.pixels, value);
      const Picture picture(image, {.title = std::string(500, 'W')});
      EXPECT_NEAR(picture.width, std::max(48, 800 * width / std::max(width, height)), 1);
      EXPECT_NEAR(picture.height, std::max(48, 800 * height / std::max(width, height)), 1);
      EXPECT_EQ(picture.at(0, 0), picture.at(40, 40));
      EXPECT_LT(std::max(picture.page_width, picture.page_height), 1200);
    }
  }
}

TEST(Preview, BlankAndOffSkyPixelsAreGreyAndDoNotSetTheScale) {
  HostImage image({40, 40, 0.05});
  image.at(1, 1) = 1e9;
  image.at(20, 19) = NAN;
  image.at(25, 19) = 1;
  const Picture picture(image);
  EXPECT_TRUE(is_grey(picture.at(10, 10)));
  EXPECT_TRUE(is_grey(picture.at(390, 410)));
  EXPECT_EQ(picture.at(490, 410), brightest);
}

TEST(Preview, AWhollyBlankImageIsStillAPicture) {
  HostImage image({16, 16, arcsec_rad});
  std::ranges::fill(image.pixels, NAN);
  EXPECT_EQ(Picture(image).width, 24) << "only the colour bar has colour";
}

TEST(Preview, TheBeamIsToScaleAndTurnsEastOfNorth) {
  const Beam beam{20 * arcsec_rad, 5 * arcsec_rad, 45 * degree_rad};
  const Picture picture(HostImage({100, 100, arcsec_rad}), {.beam = beam});
  double count = 0;
  double sum_x = 0;
  double sum_y = 0;
  double sum_xy = 0;
  for (int y = 400; y < 800; ++y) {
    for (int x = 0; x < 400; ++x) {
      if (!is_grey(picture.at(x, y)) || picture.at(x, y).red > 160) continue;
      ++count;
      sum_x += x;
      sum_y += y;
      sum_xy += x * y;
    }
  }
  EXPECT_NEAR(count, pi * 80 * 20, 80);
  // North-east is up and to the left, so x and y fall together.
  EXPECT_NEAR(sum_xy / count - sum_x * sum_y / (count * count), (80 * 80 - 20 * 20) / 8.0, 20);
}

TEST(Resample, ReducingKeepsEveryPointSourceAndAveragesTheNoise) {
  std::mt19937 random(3);
  std::uniform_real_distribution<float> noise(-1, 1);
  for (const int width : {801, 2048, 8192}) {
    HostImage image({width, 400, arcsec_rad});
    for (float& pixel : image.pixels) pixel = noise(random);
    std::vector<float> fluxes;
    for (int i = 0; i <= 20; ++i) {
      fluxes.push_back(static_cast<float>(i % 5 == 0 ? -10 - i : 10 + i));
      image.at(i * (width - 1) / 20, static_cast<int>(random() % 400)) = fluxes.back();
    }
    const auto screen = resample_for_display(image, measure_levels(image), 800, 400 * 800 / width);
    for (const float flux : fluxes) EXPECT_EQ(std::ranges::count(screen, flux), 1) << width;
    double sum = 0;
    for (const float value : screen) sum += value;
    EXPECT_NEAR(sum / screen.size(), 0, 0.02);
  }
}

TEST(Resample, EnlargingARampGivesARamp) {
  HostImage image({200, 200, arcsec_rad});
  for (int y = 0; y < 200; ++y) {
    for (int x = 0; x < 200; ++x) image.at(x, y) = static_cast<float>(x + 2 * y);
  }
  const auto screen = resample_for_display(image, measure_levels(image), 800, 800);
  for (int i = 2; i < 798; ++i) EXPECT_NEAR(screen[i * 801], 3 * ((i + 0.5) / 4 - 0.5), 1e-3);
}

}  // namespace
}  // namespace uvsplat
