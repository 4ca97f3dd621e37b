#pragma once

#include "compute/methods/towers/half_plane.hpp"
#include "compute/methods/towers/tower_samples.hpp"

namespace uvsplat::cpu {

/// One axis of the towers of one length.
struct TowerAxis {
  TowerAxis(int length, const PeriodicField& field);

  BatchFft fft;
  std::vector<double> squared_cosines;  ///< At each output.
};

/// One thread's memory for a tower. Its image is coarse, and spans the whole padded field.
struct TowerWork {
  TowerCells cells;
  BulkVector<float> between;  ///< A pass's planes, transformed along v: [block of y][slot][u]
  BulkVector<float> image;    ///< [block of y][x]
  BulkVector<float> lines;    ///< Room for two transforms, and a block's n.
};

struct TowerJob {
  const TowerInputs& inputs;
  const Tower& tower;
  const TowerAxis& u;
  const TowerAxis& v;
};

/// Grids a tower's samples, and brings its planes to w = 0. `strips` then has a transform's output
/// for each strip of its reach. The work's cells must be zeros, and are left so.
void grid_tower(const TowerJob& job, TowerWork& work, BulkVector<float>& strips);
void add_strip(const TowerJob& job, const BulkVector<float>& strips, int strip, HalfPlane& plane);
/// The transpose of both.
void degrid_tower(const TowerJob& job, HalfPlane& plane, TowerWork& work);

}  // namespace uvsplat::cpu
