#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/index_range.hpp"
#include "engine/core/instrument.hpp"
#include "engine/core/numbering.hpp"
#include "engine/core/polarisation.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

struct GainSolutions;
struct SpectralPlan;

/// The gains that the data are divided by.
struct GainSelection {
  std::filesystem::path file;       ///< An H5parm.
  std::vector<std::string> tables;  ///< The names of its solset and soltabs; none for all.
  std::shared_ptr<const GainSolutions> solved;  ///< These take the place of the file's.

  bool any() const { return !file.empty() || solved; }
  bool operator==(const GainSelection&) const = default;
};

/// Which part of the input to read. What is not set selects everything.
struct Selection {
  std::string field;                   ///< Its number or its name.
  std::vector<int> windows;            ///< Spectral windows or IFs, from 0.
  std::optional<IndexRange> channels;  ///< As WSClean's -channel-range.
  std::optional<IndexRange> interval;  ///< Time steps, as WSClean's -interval.
  std::string data_column;             ///< Of a Measurement Set.
  bool remainders = false;             ///< Fill in SampleChunk::remainder.
  std::vector<Product> products{Product::i};
  bool subtract_model = false;  ///< Take the model column from the values.
  std::string model_column = "MODEL_DATA";
  /// `field` is "all" or a list with commas, and these are rephased to their mean position.
  bool mosaic = false;
  /// It is such a list, but of one pointing. They are rephased to the first, and get no beams.
  bool joins_fields = false;
  /// Read a UVFITS file that is cut short as far as its last whole integration.
  bool salvage = false;
  /// Read a multi-source UVFITS file although its SN, CL or BP tables were never applied.
  bool ignore_calibration_tables = false;
  bool source_rows = false;  ///< Fill in SampleChunk::source_row.
  /// After Stokes I, form half the difference of its two hands, with its flags and weights.
  bool hand_difference = false;
  GainSelection gains;
  std::vector<IndexRange> channel_gaps;  ///< These lie within `channels`, and are left out.
  /// What becomes of the channels; null to leave them as they are.
  std::shared_ptr<const SpectralPlan> spectral;
  /// With such a plan, only these are formed. They count as the Numbering does.
  std::optional<IndexRange> formed_channels;

  /// How many sets of samples are formed.
  std::size_t sets() const { return products.size() + (hand_difference ? 1 : 0); }

  bool operator==(const Selection&) const = default;
};

/// Yields the selected samples in bounded chunks. Use a source from one thread only.
class VisibilitySource {
 public:
  virtual ~VisibilitySource() = default;
  virtual const Observation& observation() const = 0;
  virtual const Numbering& numbering() const = 0;
  /// Read when asked for, since plain imaging needs none of it.
  virtual Instrument instrument() { return {.pointings = {observation().phase_centre}}; }
  /// Instrument::stations alone, which are quick to read.
  virtual std::vector<std::vector<Station>> stations() { return instrument().stations; }
  /// None at the end.
  virtual ProductChunks next_products() = 0;
  /// The next chunk of the first product, or nothing at the end.
  std::optional<SampleChunk> next() {
    ProductChunks chunks = next_products();
    if (chunks.empty()) return {};
    return std::move(chunks.front());
  }
  virtual void rewind() = 0;
  /// Samples of the first product kept and dropped since the last rewind.
  virtual SampleCounts counts() const = 0;
  virtual double fraction_read() const = 0;
  /// What all the chunks of one product will take.
  virtual double product_bytes() const = 0;
};

}  // namespace uvsplat
