#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/index_range.hpp"
#include "engine/core/observation.hpp"
#include "engine/core/polarisation.hpp"
#include "engine/core/samples.hpp"

namespace uvsplat {

/// Which part of the input to read. What is not set selects everything.
struct Selection {
  std::string field;                   ///< Its number or its name.
  std::vector<int> windows;            ///< Spectral windows or IFs, from 0.
  std::optional<IndexRange> channels;  ///< As WSClean's -channel-range.
  std::optional<IndexRange> interval;  ///< Time steps, as WSClean's -interval.
  std::string data_column;             ///< Of a Measurement Set.
  bool remainders = false;             ///< Fill in SampleChunk::remainder.
  std::vector<Product> products{Product::i};
  bool subtract_model = false;  ///< Take MODEL_DATA from the values.

  bool operator==(const Selection&) const = default;
};

/// Yields the selected samples in bounded chunks. Use a source from one thread only.
class VisibilitySource {
 public:
  virtual ~VisibilitySource() = default;
  virtual const Observation& observation() const = 0;
  /// The next chunk, or nothing at the end.
  virtual std::optional<SampleChunk> next() = 0;
  virtual void rewind() = 0;
  /// Samples kept and dropped since the last rewind.
  virtual SampleCounts counts() const = 0;
  virtual double fraction_read() const = 0;
};

}  // namespace uvsplat
