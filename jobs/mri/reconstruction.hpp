#pragma once

#include "jobs/mri/burs.hpp"
#include "jobs/mri/iterations.hpp"

namespace uvsplat::mri {

enum class Method { cg, gridding, burs };
enum class Density { pipe, voronoi, none };

struct MriOptions {
  KSpaceFiles files;
  Method method = Method::cg;
  Density density = Density::pipe;  ///< Gridding's compensation, and the weights of cg.
  Stopping stopping;
  int density_iterations = 10;
  BursOptions burs;
  bool keep_coils = false;
  NufftOptions nufft;
};

struct Reconstruction {
  std::array<int, 3> size{};
  /// [coil][x][y][z]. Several coils that are not kept become their root sum of squares.
  Values images;
  std::string plan;  ///< The transform's gridder, kernel and grid.

  std::size_t pixels() const { return std::size_t{1} * size[0] * size[1] * size[2]; }
  std::size_t coils() const { return images.size() / pixels(); }
};

/// Of arrays of this length, laid end to end.
Values root_sum_of_squares(const Values& coils, std::size_t length);

Reconstruction reconstruct(const KSpace& kspace, const MriOptions& options,
                           const RunContext& context);

}  // namespace uvsplat::mri
