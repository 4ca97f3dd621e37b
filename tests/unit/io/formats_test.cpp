#include <gmock/gmock.h>

#include "engine/formats/fits/fits_file.hpp"
#include "engine/formats/fits/fits_image.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/io/uvfits_fixture.hpp"

namespace uvsplat::test {
namespace {

using testing::HasSubstr;

TEST(Formats, OtherFilesAreNamedByContent) {
  const ScratchFolder folder;
  EXPECT_THAT(open_error(folder / "absent.ms"), HasSubstr("absent.ms: no such file"));
  EXPECT_THAT(open_error(folder.path()), HasSubstr("no table.dat"));
  EXPECT_THAT(open_error(folder.write("a.uvfits", "")), HasSubstr("empty"));
  EXPECT_THAT(open_error(folder.write("b.uvfits", "u,v,w\n")), HasSubstr("neither"));
  EXPECT_THAT(open_error(folder.write("c.uvfits", "\x89HDF\r\n\x1a\n")), HasSubstr("cut short"));
  const auto archive = folder.write("d.ms.tar", std::string(257, '\0') + "ustar  ");
  EXPECT_THAT(open_error(gzip_file(archive)), HasSubstr("tar -xf"));
}

TEST(Formats, OtherKindsOfFitsAreNamed) {
  const ScratchFolder folder;
  write_fits_image(folder / "image", HostImage({4, 4, 1e-6}), {});
  EXPECT_THAT(open_error(folder / "image"), HasSubstr("is a FITS image"));

  FitsWriter file(folder / "idi");
  int status = 0;
  file.check(
      fits_create_tbl(file.get(), BINARY_TBL, 0, 0, nullptr, nullptr, nullptr, "UV_DATA", &status));
  file.commit();
  EXPECT_THAT(open_error(folder / "idi"), HasSubstr("no FLUX column"));
}

}  // namespace
}  // namespace uvsplat::test
