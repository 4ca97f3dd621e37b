#include "engine/formats/fits/fits_image.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_file.hpp"
#include "engine/formats/fits/fits_picture.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/io/uvfits_fixture.hpp"

namespace uvsplat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

class FitsImages : public testing::Test {
 protected:
  /// Stores the numbers 1, 2, 3 and so on.
  FitsImage read_foreign(int bitpix, std::vector<long> shape,
                         const std::vector<std::string>& cards) const {
    FitsWriter file(path);
    int status = 0;
    fits_create_img(file.get(), bitpix, shape.size(), shape.data(), &status);
    std::vector<double> pixels(std::accumulate(shape.begin(), shape.end(), 1L, std::multiplies()));
    std::iota(pixels.begin(), pixels.end(), 1);
    fits_write_img_dbl(file.get(), 0, 1, pixels.size(), pixels.data(), &status);
    for (const std::string& card : cards) fits_write_record(file.get(), card.c_str(), &status);
    file.check(status);
    file.commit();
    return read_fits_image(path);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "!sky[1].fits";
  ImageHeader header{.observation = {.telescope = "VLA",
                                     .object = "3C 286",
                                     .phase_centre = {-1.0, 0.5, "ICRS", std::nullopt},
                                     .spectral_frame = "LSRK",
                                     .start_time_s = 60000 * 86400.0 + 86399.9999,
                                     .centre_frequency_hz = 1.4e9,
                                     .bandwidth_hz = 2e7},
                     .beam = Beam{3e-6, 2e-6, -0.4}};
};

TEST_F(FitsImages, AnySizeComesBackWithNanBeyondTheHorizon) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 12; ++trial) {
    const auto side = [&] { return std::uniform_int_distribution(1, 400)(random); };
    HostImage image({side(), side(), 0.01});
    for (float& pixel : image.pixels) pixel = std::normal_distribution<float>()(random);
    write_fits_image(path, image, header);
    const FitsImage read = read_fits_image(path);
    ASSERT_EQ(read.image.geometry.width, image.geometry.width);
    ASSERT_EQ(read.image.geometry.height, image.geometry.height);
    EXPECT_EQ(read.reference_x, image.geometry.centre_x());
    EXPECT_EQ(read.reference_y, image.geometry.centre_y());
    for (int y = 0; y < image.geometry.height; ++y) {
      for (int x = 0; x < image.geometry.width; ++x) {
        const float pixel = read.image.at(x, y);
        ASSERT_TRUE(image.geometry.on_sky(x, y) ? pixel == image.at(x, y) : std::isnan(pixel));
      }
    }
  }
}

TEST_F(FitsImages, TheHeaderFollowsTheConventions) {
  write_fits_image(path, HostImage({5, 8, 1e-11}), header);
  const FitsReader file(path);
  EXPECT_EQ(file.text("CTYPE1"), "RA---SIN");
  EXPECT_EQ(file.text("CTYPE4"), "STOKES");
  EXPECT_EQ(file.number("CRPIX1"), 3);
  EXPECT_EQ(file.number("CRPIX2"), 5);
  EXPECT_EQ(file.number("CDELT1"), -1e-11 / degree_rad);
  EXPECT_EQ(file.number("CRVAL1"), 360 - 1 / degree_rad);
  EXPECT_EQ(file.number("CDELT3"), 2e7);
  EXPECT_EQ(file.number("LONPOLE"), 180);
  EXPECT_EQ(file.number("EQUINOX"), std::nullopt);
  EXPECT_EQ(file.text("SPECSYS"), "LSRK");
  EXPECT_EQ(file.text("DATE-OBS"), "2023-02-26T00:00:00.000");
  EXPECT_EQ(file.text("DATE"), std::nullopt);

  const FitsImage read = read_fits_image(path);
  EXPECT_DOUBLE_EQ(read.image.geometry.scale_rad, 1e-11);
  EXPECT_EQ(read.direction->frame, "ICRS");
  EXPECT_DOUBLE_EQ(read.direction->dec_rad, 0.5);
  EXPECT_DOUBLE_EQ(read.beam->position_angle_rad, -0.4);
  EXPECT_EQ(read.unit, "JY/BEAM");
  EXPECT_EQ(read.frequency_hz, 1.4e9);
}

TEST_F(FitsImages, ARightAscensionJustBelowZeroStaysBelow360) {
  header.observation.phase_centre.ra_rad = -1e-20;
  write_fits_image(path, HostImage({2, 2, 1e-6}), header);
  EXPECT_EQ(FitsReader(path).number("CRVAL1"), 0);
}

TEST_F(FitsImages, AnyTextStaysInsideItsCardsAndRerunsAreIdentical) {
  header.observation.object = "\n" + std::string(100, '\'');
  header.history = {std::string(5000, 'x') + "\xC2\xB5\nEND"};
  write_fits_image(path, HostImage({2, 2, 1e-6}), header);
  EXPECT_EQ(FitsReader(path).text("OBJECT"), "?" + std::string(33, '\''));

  const std::string bytes = read_file(path);
  std::string history;
  for (std::size_t card = 0; card < bytes.size(); card += 80) {
    if (bytes.compare(card, 8, "HISTORY ") == 0) history += bytes.substr(card + 8, 72);
  }
  EXPECT_THAT(history, testing::StartsWith(std::string(5000, 'x') + R"(\xC2\xB5\x0AEND)"));
  write_fits_image(path, HostImage({2, 2, 1e-6}), header);
  EXPECT_EQ(read_file(path), bytes);
}

TEST_F(FitsImages, ReadsEveryBitpixWithoutCoordinates) {
  for (const int bitpix : {8, 16, 32, 64, -32, -64}) {
    const FitsImage read = read_foreign(bitpix, {3, 2, 1}, {"BSCALE  = 0.5", "BZERO   = 1"});
    EXPECT_THAT(read.image.pixels, ElementsAre(1.5, 2, 2.5, 3, 3.5, 4));
    EXPECT_EQ(read.image.geometry, (ImageGeometry{3, 2, 0}));
    EXPECT_FALSE(read.direction || read.beam);
  }
  EXPECT_THAT(read_foreign(16, {2, 1}, {"BLANK   = 2"}).image.pixels, ElementsAre(1, IsNan()));
  EXPECT_EQ(read_fits_image(gzip_file(path)).image.at(0, 0), 1);
}

TEST_F(FitsImages, MirroredAxesAreFlipped) {
  const FitsImage read =
      read_foreign(-32, {3, 2},
                   {"CTYPE1  = 'RA---SIN'", "CTYPE2  = 'DEC--SIN'", "CD1_1   = 0.1",
                    "CD2_2   = -0.1", "CRPIX1  = 1", "CRPIX2  = 1"});
  EXPECT_THAT(read.image.pixels, ElementsAre(6, 5, 4, 3, 2, 1));
  EXPECT_EQ(read.reference_x, 2);
  EXPECT_EQ(read.reference_y, 1);
  EXPECT_DOUBLE_EQ(read.image.geometry.scale_rad, 0.1 * degree_rad);
}

TEST_F(FitsImages, ATurnedImageIsShownWithNorthUp) {
  // Its y axis points to the north-west.
  const FitsImage read = read_foreign(-32, {5, 5},
                                      {"CTYPE1  = 'RA---TAN'", "CTYPE2  = 'DEC--TAN'",
                                       "CDELT1  = -0.1", "CDELT2  = 0.1", "CROTA2  = 40"});
  const auto x = static_cast<int>(read.reference_x);
  const auto y = static_cast<int>(read.reference_y);
  EXPECT_EQ(read.image.at(x, y), 13);
  EXPECT_EQ(read.image.at(x + 1, y + 1), 18);
  EXPECT_EQ(read.image.at(x + 1, y - 1), 14);
  EXPECT_THAT(read.image.at(0, 0), IsNan());
}

TEST_F(FitsImages, WhatIsNotOneSquarePlaneIsRefused) {
  const auto error = [&](const std::vector<long>& shape, const std::vector<std::string>& cards) {
    return message_of<InputError>([&] { read_foreign(-32, shape, cards); });
  };
  EXPECT_THAT(error({2, 2, 1, 3}, {}), HasSubstr("cube of 2 x 2 x 1 x 3"));
  EXPECT_THAT(error({4}, {}), HasSubstr("no image with two axes"));
  EXPECT_THAT(error({2, 2}, {"CDELT1  = -0.1", "CDELT2  = 0.2"}), HasSubstr("not square"));
  EXPECT_THAT(error({2, 2}, {"CDELT1  = -0.1", "CDELT2  = 0.1", "CROTA2  = 30"}),
              HasSubstr("rotated"));

  const auto read_error = [](const std::filesystem::path& file) {
    return message_of<InputError>([&] { read_fits_image(file); });
  };
  EXPECT_THAT(read_error(folder.write("cut", read_file(path).substr(0, 2884))),
              HasSubstr("cut short"));
  EXPECT_THAT(read_error(folder.write("text", "circle(1,2,3)")), HasSubstr("not a FITS file"));
  EXPECT_THAT(read_error(write_uvfits(folder / "uv", record_uvfits({}))),
              HasSubstr("visibilities"));
}

}  // namespace
}  // namespace uvsplat::test
