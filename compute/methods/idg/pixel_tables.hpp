#pragma once

#include <vector>

#include "compute/methods/idg/idg_plan.hpp"

namespace uvsplat::idg {

/// Where a table keeps the four pixels of a quad: in four planes, or side by side.
enum class Mirrors { apart, together };

/// What is the same at the pixels of every subgrid. See idg.h for their order.
struct PixelTables {
  PixelTables(const OperatorRequest& request, const Plan& plan, Mirrors mirrors);

  int side;
  int screen_parts;
  // For each quad's first mirror.
  BulkVector<float> along_u;  ///< Turns for a cell.
  BulkVector<float> along_v;
  BulkVector<float> along_w;  ///< Turns for a wavelength: n − 1.
  BulkVector<float> taper;

  BulkVector<float> screens;   ///< [screen][part][pixel]
  BulkVector<float> patterns;  ///< [pattern][pixel]
};

/// A screen's place in the tables.
int table_of_screen(const OperatorRequest& request, const Plan& plan, int antenna, double time_s,
                    double frequency_hz);
/// The place of a product's first pattern; for the product after the last, how many there are.
int first_pattern(const OperatorRequest& request, std::size_t product);
double screen_table_bytes(const OperatorRequest& request, const Plan& plan);
double pattern_table_bytes(const OperatorRequest& request, const Plan& plan);

}  // namespace uvsplat::idg
