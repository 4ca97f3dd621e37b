#pragma once

#include <memory>
#include <span>

#include "compute/methods/projection/sample_layout.hpp"
#include "compute/methods/projection/screen.hpp"

namespace uvsplat::projection {

/// A set's kernels, wherever their back end computes.
class KernelTable {
 public:
  explicit KernelTable(const KernelSet& set) : set_(set) {}
  KernelTable(const KernelTable&) = delete;
  KernelTable& operator=(const KernelTable&) = delete;
  virtual ~KernelTable() = default;

  const KernelSet& set() const { return set_; }

 private:
  KernelSet set_;
};

/// A number for each of the samples from `first` on.
struct PassValues {
  /// `first` is a multiple of this, as a device's bindings need.
  static constexpr std::size_t alignment = 32;

  std::size_t first = 0;
  std::span<Complex> values;
};

/// A back end's part of projection: it makes kernels, and convolves samples with them. A pass runs
/// from a begin to the next, works on slot 0 of the grid, and takes only the samples that it names.
class Convolver {
 public:
  virtual ~Convolver() = default;

  virtual Dealing dealing() const = 0;
  /// Called once. The places outlive the convolver.
  virtual void take_places(std::span<const Place> places) = 0;
  virtual std::unique_ptr<KernelTable> make_table(const KernelSet& set,
                                                  std::span<const ScreenPoint> screen,
                                                  const RunContext& context) = 0;

  /// Zeroes the footprint.
  virtual void begin_grid(const PassValues& pass, Grid& grid, const CellBox& footprint) = 0;
  virtual void grid(const KernelTable& table, std::span<const Batch> batches, Grid& grid,
                    const RunContext& context) = 0;

  virtual void begin_degrid(const PassValues& pass) = 0;
  virtual void degrid(const KernelTable& table, std::span<const Batch> batches, const Grid& grid,
                      const RunContext& context) = 0;
  /// After this, each of the pass's values is the sum of its sample's taps times their cells.
  virtual void end_degrid() = 0;

  virtual void free_scratch() = 0;
};

}  // namespace uvsplat::projection
