#include <random>

#include <gmock/gmock.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_file.hpp"
#include "engine/sky/simulator/array.hpp"
#include "engine/sky/simulator/sky.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/files.hpp"

namespace uvsplat {
namespace {

using test::message_of;
using testing::HasSubstr;

std::string as_utf16(std::string_view ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char letter : ascii)
    bytes += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  return bytes;
}

TEST(AntennaFile, ACommentThatMayReorderTheColumnsIsRefused) {
  const std::string rows = "-20 1.5\n4.25 300\n";
  EXPECT_THAT(
      message_of<InputError>([&] { parse_antennas("# north east roughly\n" + rows, "a.txt", {}); }),
      HasSubstr("another order"));
  EXPECT_EQ(parse_antennas("# east north roughly\n" + rows, "a.txt", {}).antennas[0].position_m,
            (Vector3{-20, 1.5, 0}));
}

TEST(AntennaFile, UntidyFormsGiveTheSamePositions) {
  const std::vector<std::string> forms{
      "1.5 -20\n300 4.25",
      "\ufeffA 1.5 -20 0\r\n\r\nB 300 4.25 0\r\n",
      "1.5\t\t-20\tA\r300\t4.25\tB\r",
      "1.5 -20\t0\n300\t4.25 0\n",
      "My 2 dishes, 2024\nName,East (m),North (m)\n\"A, 1\",1.5,\"-20\"\n,,\nB,3e2,+4.25,\n",
      "sep=;\nNORTH;EAST\n-20;1.5\n4.25;300\n",
      "The “core”, 2023–24\n#\tnorth\teast\n-20\t1.5 # it’s −20\n\ufeff4.25\t300\n",
      "name\t\teast\tnorth\nA\t1.5\t\t-20\nB\t300\t4.25\n",
      "Two dishes – a test\n1.5 -20\n300 4.25\n",
      "# north east\n-20 1.5  # the first\n# a gap\n4.25 300\n",
      "id east [km] north_m notes\n-- -- -- --\n1 0.0015 -20 old\n2 0.3 4.25\n",
      "```csv\nA;1,1.5,-20\nB\t2,300,4.25\n```\n",
      "1.5 -20 0 25 W1\n300 4.25 0 25 W2\n",
  };
  for (const std::string& text : forms) {
    const AntennaList list = parse_antennas(text, "a.txt", {});
    ASSERT_EQ(list.antennas.size(), 2U) << text;
    EXPECT_EQ(list.antennas[0].position_m, (Vector3{1.5, -20, 0})) << text;
    EXPECT_EQ(list.antennas[1].position_m, (Vector3{300, 4.25, 0})) << text;
    EXPECT_FALSE(list.geocentric);
  }
  EXPECT_EQ(parse_antennas(forms[4], "a.txt", {}).antennas[0].name, "A, 1");
}

TEST(AntennaFile, HeightsAndDiametersAreReadUnderAnyHeading) {
  for (const std::string header :
       {"east north z diam", "x y up diameter_m", "E N Alt DishDiam", "x y z diameter"}) {
    const AntennaList list = parse_antennas(header + "\n1 2 50 12\n3 4 -7 25\n", "a.txt", {});
    EXPECT_EQ(list.antennas.at(1).position_m, (Vector3{3, 4, -7})) << header;
    EXPECT_EQ(list.antennas.at(1).diameter_m, 25) << header;
  }
}

TEST(AntennaFile, GeocentricPositionsGiveTheirOwnSite) {
  const Array local = place_array({{{"A", {0, 0, 0}}, {"B", {1, 0, 0}}}}, {pi / 4, pi / 2});
  EXPECT_NEAR(local.antennas[0].position_m[1], 4517590.879, 1e-3);
  EXPECT_NEAR(local.antennas[0].position_m[2], 4487348.409, 1e-3);
  const Array array = place_array(
      parse_antennas("-50 4517590.879 4487348.409\n50 4517590.879 4487348.409\n", "a.txt", {}), {});
  EXPECT_NEAR(array.site.latitude_rad, pi / 4, 1e-9);
  EXPECT_NEAR(array.site.longitude_rad, pi / 2, 1e-9);
}

TEST(AntennaFile, DoubtfulFilesNameTheLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 2\n3 x\n", "line 2"},
      {"A 1.5 2..5\nB 3 4\nC 5 6\n", "line 1"},
      {"A 1.5 none\nB 3 4\nC 5 6\n", "line 1"},
      {"1 2 3\n4 5\n", "line 2"},
      {"1 2\n\n3 4 5\n", "line 3"},
      {"1 10 20\n2 30 40\n3 50 60\n", "line 1: cannot tell"},
      {"7 10 20 0\n9 30 40 0\n", "line 1: cannot tell"},
      {"east;north\n1,234;5\n6;7\n", "line 2: the number '1,234' has a comma"},
      {"1,5\t5\n6\t7\n8\t9\n", "line 1: the number '1,5' has a comma"},
      {as_utf16("x\ty\r\n1.5\t-20\r\n300\t4.25\r\n", false), "line 1: the byte 0xFF is not UTF-8"},
      {as_utf16("1.5,-20\n300,4.25\n", true).substr(2), "line 1: the byte 0x00 is not UTF-8"},
      {"A 1 2\r\n\r\nB\xe9 3 4\r\n", "line 3: the byte 0xE9 is not UTF-8 text; save the file as"},
      {"1 2\n3 4\n\x1a", "line 3: the byte 0x1A"},
      {"−1 −2\n3 4\n5 6\n", "line 1: − is a typographic mark"},
      {"east,north\n\"–1\",2\n3,4\n", "line 2: – is a typographic mark"},
      {"“north” “east”\n1 2\n3 4\n", "line 1: “ is a typographic mark"},
      {"name east north\n“A” 1 2\nB 3 4\n", "line 2: “ is a typographic mark"},
      {"name east north\n“A 1” 1 2\nB 3 4\n", "line 2: “ is a typographic mark"},
      {"# north\u00a0east\n1 2\n3 4\n", "line 1: there is a no-break or invisible space at byte 8"},
      {"lat lon\n52.1 6.3\n52.2 6.4\n", "line 1: the header has no column 'east'"},
      {"5 5\n6 6\n5 5\n", "line 3: the antenna is in the same place as that of line 1"},
      {"6378137 0 0\n10 20 0\n", "line 2: the antenna is not on the Earth"},
      {"#REF!,2\n3,4\n5,6\n", "line 1"},
      {"A 1 2\nB 3 4\nTotal 4 6\n", "line 3"},
      {"east north up z\n1 2 3 4\n5 6 7 8\n", "line 1: both 'z' and 'up'"},
      {"east north level\n1 2 3\n5 6 7\n", "line 1: column 3, 'level'"},
      {"east,north,,name\n1,2,3,A\n5,6,7,B\n", "line 1: column 3"},
      {"1 2\n", "needs 2"},
      {"", "no rows"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(message_of<InputError>([&] { parse_antennas(bad.first, "a.txt", {}); }),
                HasSubstr(bad.second))
        << bad.first;
  }
}

TEST(SkyFile, UnitsComeFromCellsOrHeadings) {
  for (const char* text : {
           "0 0 1\n60arcsec -2ASEC 5mJy -0.7 3asec 1500mas 90deg\n",
           "name\teast\tnorth\tflux\tindex\tmajor\tminor\tangle\n\t0\t0\t1\n"
           "the lobe\t1amin\t-2asec\t5mJy\t-0.7\t3asec\t1.5asec\t90deg\n",
           "3C286 0 0 1Jy\nlobe 1amin -2asec 5000\u03bcJy -0.7 3asec 1.5asec 90deg\n",
           "Flux (mJy),East_arcmin,north [arcsec],PA/deg,Major,Minor,Spectral Index\n"
           "1000,0,0,,,,\n5,1,-2,90,3 arcsec,1500000µas,-0.7\n",
       }) {
    const auto sky = parse_components(text, "sky.txt", {});
    ASSERT_EQ(sky.size(), 2U) << text;
    EXPECT_EQ(sky[0].flux_jy, 1);
    EXPECT_EQ(sky[0].shape, Beam{});
    const SkyComponent& lobe = sky[1];
    EXPECT_THAT((std::vector{lobe.l / arcsec_rad, lobe.m / arcsec_rad, lobe.flux_jy,
                             lobe.spectral_index, lobe.shape.major_rad / arcsec_rad,
                             lobe.shape.minor_rad / arcsec_rad, lobe.shape.position_angle_rad}),
                testing::Pointwise(testing::DoubleNear(1e-12),
                                   {60.0, -2.0, 0.005, -0.7, 3.0, 1.5, pi / 2}));
  }
}

TEST(SkyFile, DoubtfulFilesNameTheLine) {
  for (const char* text :
       {"0 0 1\n3 4 1\n", "0 0 1\n60deg 0 1\n", "0 0 1\n0 0\n", "0 0 1\n0 0 nan\n",
        "0 0 1\n0 0 1 0 1asec 2asec\n", "Title\nra dec flux\n1deg 2deg 3\n",
        "east north flux_MJy\n0 0 1\n", "\neast north flux s\n0 0 1 2\n"}) {
    EXPECT_THAT(message_of<InputError>([&] { parse_components(text, "sky.txt", {}); }),
                HasSubstr("sky.txt, line 2"))
        << text;
  }
}

TEST(SkyFile, AnUnknownColumnIsRefusedIfItCouldMatter) {
  struct Listener : Observer {
    void warning(std::string_view message) override { heard = message; }
    std::string heard;
  } listener;
  const auto sky = parse_components(",east,north,flux,flux_err,kind\n0,0,0,3,0.1,quasar\n",
                                    "sky.txt", RunContext(listener));
  EXPECT_EQ(sky.at(0).flux_jy, 3);
  EXPECT_THAT(listener.heard, HasSubstr("'kind'"));
  EXPECT_THAT(message_of<InputError>(
                  [] { parse_components("east north flux slope\n0 0 1 2\n", "sky.txt", {}); }),
              HasSubstr("line 1: column 4, 'slope'"));
}

TEST(TextFiles, AnyDamageGivesFiniteValuesOrAnInputError) {
  std::mt19937 random(5);
  const std::string_view alphabet = "0123456789 \t\n,;.\"'#-e()_\xff\xfe";
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text =
        trial % 2 == 0 ? "name east north flux\na 0 0 1.5\nb 1asec 2asec 3\n" : "1.5,2\n3,4\n5,6\n";
    for (int edit = 0; edit <= trial % 5; ++edit)
      text[random() % text.size()] = alphabet[random() % alphabet.size()];
    try {
      EXPECT_TRUE(std::isfinite(
          trial % 2 == 0 ? parse_components(text, "", {}).at(0).flux_jy
                         : length(parse_antennas(text, "", {}).antennas.at(1).position_m)));
      ++accepted;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::AnyOf(HasSubstr("line "), HasSubstr("no rows")));
    }
  }
  EXPECT_GT(accepted, 100);
}

TEST(TextFiles, MissingFilesAndFoldersGiveTheCause) {
  const test::ScratchFolder folder;
  EXPECT_THAT(message_of<InputError>([&] { read_text_file(folder / "absent"); }),
              HasSubstr("No such file"));
  EXPECT_THAT(message_of<InputError>([&] { read_text_file(folder.path()); }),
              HasSubstr("directory"));
}

}  // namespace
}  // namespace uvsplat
