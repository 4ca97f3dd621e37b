#include "engine/formats/text/source_list.hpp"

#include <sstream>

#include <gtest/gtest.h>

#include "engine/core/celestial.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// The fields of the first source, with the spectrum's brackets taken away.
std::vector<std::string> first_source(const SourceList& list) {
  std::istringstream lines(format_source_list(list));
  std::string line;
  std::getline(std::getline(lines, line), line);
  std::erase_if(line, [](char letter) { return letter == '[' || letter == ']'; });
  std::istringstream words(line);
  std::vector<std::string> fields;
  for (std::string word; std::getline(words, word, ',');) fields.push_back(word);
  return fields;
}

TEST(SourceList, HasTheColumnsOfWsclean) {
  const SourceList list{
      .geometry = {64, 64, 2 * arcsec_rad},
      .centre = {-15 * degree_rad, -0.5 * degree_rad},
      .reference_hz = 1.5e8,
      .sources = {{32, 32, 0, {2}}, {32, 37, 9 * arcsec_rad, {1.5, -0.25, 3}}, {32, 2, 0, {-1}}}};
  EXPECT_EQ(format_source_list(list),
            "Format = Name, Type, Ra, Dec, I, SpectralIndex, LogarithmicSI, "
            "ReferenceFrequency='150000000', MajorAxis, MinorAxis, Orientation\n"
            "s0c0,POINT,23:00:00.00000,-00.30.00.0000,2,[],false,150000000,,,\n"
            "s1c0,GAUSSIAN,23:00:00.00000,-00.29.50.0000,1.5,[-0.25,3],false,150000000,9,9,0\n"
            "s0c1,POINT,23:00:00.00000,-00.31.00.0000,-1,[],false,150000000,,,\n");
}

TEST(SourceList, PlacesMicroarcsecondPixels) {
  const double scale = 2e-6 * arcsec_rad;
  const SkyDirection centre{187.7 * degree_rad, 12.4 * degree_rad};
  const auto fields =
      first_source({{128, 128, scale}, centre, 2.3e11, {}, {}, 1, {{50, 71, 0, {1}}}});
  const double east =
      (parse_right_ascension_rad(fields[2]) - centre.ra_rad) * std::cos(centre.dec_rad);
  EXPECT_NEAR(east / scale, 14, 1e-3);
  EXPECT_NEAR((parse_declination_rad(fields[3]) - centre.dec_rad) / scale, 7, 1e-3);
}

TEST(SourceList, FitsAPolynomialByWeightedLeastSquares) {
  SourceList list{.geometry = {8, 8, arcsec_rad},
                  .reference_hz = 100,
                  .frequencies_hz = {90, 100, 110, 120},
                  .weights = {1, 2, 1, 0},
                  .terms = 2,
                  .sources = {{4, 4, 0, {1, 5, 3, NAN}}}};
  auto fields = first_source(list);
  EXPECT_NEAR(std::stod(fields[4]), 3.5, 1e-12);
  EXPECT_NEAR(std::stod(fields[5]), 10, 1e-12);
  EXPECT_EQ(fields[6], "false");

  list.terms = 4;  // Three frequencies fix three.
  fields = first_source(list);
  EXPECT_NEAR(std::stod(fields[4]), 5, 1e-12);
  EXPECT_NEAR(std::stod(fields[5]), 10, 1e-12);
  EXPECT_NEAR(std::stod(fields[6]), -300, 1e-10);
  EXPECT_EQ(fields[7], "false");
}

}  // namespace
}  // namespace uvsplat
