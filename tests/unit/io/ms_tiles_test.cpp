#include <algorithm>
#include <numeric>
#include <random>

#include <casacore/casa/Exceptions/Error.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <gtest/gtest.h>

#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/tile_reader.hpp"
#include "tests/support/files.hpp"

namespace uvsplat {
namespace {

using casacore::IPosition;
using casacore::Table;

constexpr int row_count = 200;

struct Tiling {
  /// A flag tile of seven such cells does not end on a whole byte.
  IPosition cell{3, 5};
  IPosition tile{3, 5, 7};
  /// Every fifth row then has one more channel, and the cells are stacked in a random order.
  bool by_shape = false;
  bool one_manager = false;
  Table::EndianFormat endian = Table::LittleEndian;
  casacore::StorageOption::Option storage = casacore::StorageOption::SepFile;

  bool is_other(std::uint64_t row) const { return by_shape && row % 5 == 4; }
};

float value_at(std::uint64_t row, std::size_t index) {
  return static_cast<float>(row * 10000 + index);
}

bool flag_at(std::uint64_t row, std::size_t index) {
  return ((row * 10000 + index) * 2654435761U >> 13) % 2 == 1;
}

class Tiles : public testing::Test {
 protected:
  void write(const Tiling& tiling) {
    casacore::TableDesc description;
    const auto describe = [&]<class T>(const char* name, T /*type*/) {
      description.addColumn(casacore::ArrayColumnDesc<T>(name, 2));
      if (!tiling.by_shape) description.rwColumnDesc(name).setShape(tiling.cell);
    };
    describe("VALUE", 0.0F);
    describe("FLAG", false);
    casacore::SetupNewTable setup(path_.string(), description, Table::New,
                                  casacore::StorageOption(tiling.storage, 4096));
    if (tiling.one_manager) setup.bindAll(casacore::TiledColumnStMan("Both", tiling.tile));
    for (const char* name : {"VALUE", "FLAG"}) {
      if (tiling.by_shape) {
        setup.bindColumn(name, casacore::TiledShapeStMan(name, tiling.tile));
      } else if (!tiling.one_manager) {
        setup.bindColumn(name, casacore::TiledColumnStMan(name, tiling.tile));
      }
    }
    const Table table(setup, row_count, false, tiling.endian);
    std::vector<int> order(row_count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.begin() + row_count / 2, std::mt19937(1));
    for (const int row : order) {
      const IPosition shape{tiling.cell[0], tiling.cell[1] + (tiling.is_other(row) ? 1 : 0)};
      casacore::Array<float> values(shape);
      casacore::Array<bool> flags(shape);
      for (std::size_t i = 0; i < values.size(); ++i) {
        values.data()[i] = value_at(row, i);
        flags.data()[i] = flag_at(row, i);
      }
      casacore::ArrayColumn<float>(table, "VALUE").put(row, values);
      casacore::ArrayColumn<bool>(table, "FLAG").put(row, flags);
    }
  }

  void expect_read(const Tiling& tiling) {
    write(tiling);
    const Table table = open_table(path_);
    TileReader value_reader(casacore::TableColumn(table, "VALUE"));
    TileReader flag_reader(casacore::TableColumn(table, "FLAG"));
    const auto width = static_cast<int>(tiling.cell[1]);
    std::mt19937 random(2);
    for (const unsigned percent : {100, 90, 30, 5}) {
      for (const IndexRange channels : {IndexRange{0, width}, {1, 3}, {3, width}}) {
        std::vector<std::uint64_t> rows;
        std::vector<float> true_values;
        std::vector<std::uint8_t> true_flags;
        for (std::uint64_t row = random() % 3; row < row_count; ++row) {
          if (tiling.is_other(row) || random() % 100 >= percent) continue;
          rows.push_back(row);
          for (auto i = channels.begin * tiling.cell[0]; i < channels.end * tiling.cell[0]; ++i) {
            true_values.push_back(value_at(row, i));
            true_flags.push_back(flag_at(row, i) ? 1 : 0);
          }
        }
        // One more of each shows a write past the end.
        true_values.push_back(-1);
        true_flags.push_back(7);
        std::vector<float> values(true_values.size(), -1);
        std::vector<std::uint8_t> flags(true_flags.size(), 7);
        ASSERT_TRUE(value_reader.read(rows, tiling.cell, channels, values.data()));
        ASSERT_TRUE(flag_reader.read(rows, tiling.cell, channels, flags.data()));
        EXPECT_EQ(values, true_values) << percent << " " << channels.begin;
        EXPECT_EQ(flags, true_flags) << percent << " " << channels.begin;
      }
    }
  }

  static bool reads(const Table& table, const std::vector<std::uint64_t>& rows) {
    std::vector<float> values(rows.size() * 15);
    return TileReader(casacore::TableColumn(table, "VALUE"))
        .read(rows, IPosition{3, 5}, {0, 5}, values.data());
  }

  test::ScratchFolder folder_;
  std::filesystem::path path_ = folder_ / "tiles";
};

TEST_F(Tiles, OfOneShapeAreRead) {
  expect_read({});
}

TEST_F(Tiles, WithWideGapsBetweenTheWantedValuesAreRead) {
  expect_read({.cell = {4, 700}, .tile = {4, 700, 16}});
}

TEST_F(Tiles, OfSeveralShapesInAnyOrderAreRead) {
  expect_read({.by_shape = true});
}

TEST_F(Tiles, InOneContainerFileAreRead) {
  expect_read({.storage = casacore::StorageOption::MultiFile});
}

TEST_F(Tiles, OtherLayoutsAreLeftToCasacore) {
  for (const Tiling& tiling : {Tiling{.tile = {3, 2, 7}}, Tiling{.tile = {1, 5, 7}},
                               Tiling{.one_manager = true}, Tiling{.endian = Table::BigEndian}}) {
    write(tiling);
    EXPECT_FALSE(reads(open_table(path_), {0, 1}));
  }
  write({.by_shape = true});
  EXPECT_TRUE(reads(open_table(path_), {3, 5}));
  EXPECT_FALSE(reads(open_table(path_), {3, 4, 5}));
  const Table being_written(path_.string(), Table::Update);
  EXPECT_FALSE(reads(being_written, {3, 5}));
}

TEST_F(Tiles, ThatAreCutShortThrow) {
  write({});
  std::filesystem::resize_file(path_ / "table.f0_TSM0", 1000);
  const Table table = open_table(path_);
  EXPECT_TRUE(reads(table, {0, 1}));
  EXPECT_THROW(reads(table, {16}), casacore::AipsError);
}

}  // namespace
}  // namespace uvsplat
