#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compute/methods/method_options.hpp"
#include "engine/core/run_context.hpp"
#include "engine/formats/fits/effect_cards.hpp"
#include "engine/gpu/device.hpp"
#include "engine/samples/visibility_source.hpp"

namespace uvsplat {

struct Target;
struct TargetBlock;

/// A model image, a cube or a list of components. What is not set here comes from its header.
struct ModelFile {
  std::filesystem::path path;
  /// Picks the planes of this product from a file of several, and otherwise overrules the header.
  std::optional<Product> product;
  /// Numbered as Selection::channels numbers them: among all channels of the selected windows.
  std::optional<IndexRange> channels;
  std::optional<IndexRange> interval;  ///< Numbered as Selection::interval is.
  std::optional<int> term;             ///< Of a Taylor series about the header's frequency.
  std::optional<int> cube_channel;     ///< Picks one of a cube's frequencies, from 0.
  /// The beam image of a model in apparent flux; by default NAME-beam.fits for NAME-model.fits.
  std::filesystem::path beam;
};

/// All that `uvsplat predict` takes.
struct PredictOptions {
  std::vector<std::filesystem::path> inputs;
  /// Its fields, windows, channels and interval. Selected samples that no model covers become zero.
  /// Its gains multiply the model.
  Selection selection;
  std::vector<ModelFile> models;
  /// Where the models must be centred, in the data's frame. Their headers decide without it.
  std::optional<SkyDirection> shift;
  std::filesystem::path output;  ///< For one UVFITS input; by default PREFIX-model.uvfits.
  /// If set, it gets the predictions, and nothing is written.
  std::function<void(const Target&, const TargetBlock&)> take;
  /// With `take`: forgets what that has got, when the CPU takes over from a faulty device.
  std::function<void()> take_back;
  /// Leave in MODEL_DATA just those Stokes parameters that WSClean leaves.
  bool wsclean_model = false;

  /// What is not set here comes from the header of a model in apparent flux. A beam or screens
  /// named "none" leave the header's out.
  EffectOptions effects;
  /// Samples that the screens do not cover get zero, and are not refused. Imaging has checked all
  /// that it did not drop.
  bool zero_beyond_screens = false;
  MethodOptions method;  ///< Without effects, the automatic choice is w-stacking.

  std::string gridder = "auto";
  gpu::DeviceOptions device;
  double epsilon = 1e-4;
  bool force = false;       ///< Run a direct sum however long it takes.
  int threads = 0;          ///< 0 for one on each core that the process may use.
  double memory_bytes = 0;  ///< 0 for a quarter of the machine's.
};

struct PredictReport {
  /// The Measurement Sets that were changed, and the UVFITS files that were made.
  std::vector<std::filesystem::path> outputs;
  std::size_t planes = 0;
  std::uint64_t samples = 0;  ///< Rows times channels.
  std::string gridder;
  std::string device;
  std::string fallback;  ///< What went wrong on a device, if the CPU took over from one.
};

/// Throws UsageError if there is none, or their ranges are empty.
void validate(const std::vector<ModelFile>& models);

/// Writes the models' visibilities to MODEL_DATA, or to a copy of a UVFITS file. This process must
/// have closed the Measurement Sets, as casacore would share their read-only handles.
PredictReport run_predict(const PredictOptions& options, const RunContext& context);

/// Throws InputError unless each input is a Measurement Set whose model column could be written
/// now. It is quick and changes nothing. Call it before the sets are opened for reading.
void check_model_writable(const std::vector<std::filesystem::path>& inputs,
                          const Selection& selection = {});

}  // namespace uvsplat
