#pragma once

#include <complex>
#include <vector>

#include "compute/fftw_plan.hpp"
#include "compute/nufft/tiled_points.hpp"
#include "engine/core/run_context.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat::nufft {

/// A plan's periodic grid in host memory, and the Fourier transform between it and the image, with
/// the taper correction. It goes one axis at a time, in place, and skips the padding's lines.
template <class Real>
class HostGrid {
 public:
  using Cell = std::complex<Real>;

  explicit HostGrid(const Plan& plan);

  void clear();
  void add_tile(const Triple& corner, const Cell* tile);
  void read_tile(const Triple& corner, Cell* tile);

  void from_image(const Complex* image, const RunContext& context);
  /// This overwrites the grid.
  void to_image(Complex* image, const RunContext& context);

 private:
  using Steps = std::array<std::size_t, 3>;
  template <class Number>
  struct Array {
    Number* first;
    Steps steps;
  };
  struct Axis {
    cpu::FftwPlan<Real> fft;
    std::vector<Real> correction;
  };

  template <class Visit>
  void for_each_run(const Triple& corner, Visit visit);
  template <bool Forward, class Source, class Target>
  void transform(int axis, Array<Source> source, Array<Target> target, const RunContext& context);

  int first_axis_;
  int support_;
  Triple pixels_;
  Triple sides_;
  Steps image_steps_;
  Steps steps_;
  std::vector<Axis> axes_;  ///< From first_axis_ on.
  BulkVector<Cell> cells_;
};

}  // namespace uvsplat::nufft
