#include "jobs/correlate/correlator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

std::size_t gap_words(const FxShape& shape) {
  return (shape.spectra + 63) / 64;
}

bool has_gpu() {
  try {
    return gpu::may_have_hardware() && !gpu::choose_device(gpu::list_devices(), "").software;
  } catch (const ResourceError&) {
    return false;
  }
}

}  // namespace

Correlator::Correlator(const CorrelateOptions& options, const RunContext& context)
    : context_(context), plan_(plan_correlation(options, context)) {
  start_engine(options);
  const FxShape& shape = plan_.shape;
  block_.samples.resize(shape.block_samples());
  block_.factors.assign(static_cast<std::size_t>(shape.inputs()) * shape.band_channels, 1);
  gaps_.resize(gap_words(shape) * shape.bands * shape.inputs());
  sums_.resize(shape.sums());
}

void Correlator::start_engine(const CorrelateOptions& options) {
  const std::string backend = lower_case(options.backend);
  if (backend != "auto" && backend != "cpu" && backend != "vulkan") {
    throw UsageError(fmt::format("--backend '{}' is unknown; choose auto, cpu or vulkan",
                                 printable(options.backend)));
  }
  const bool asked = backend == "vulkan" || (backend == "auto" && !options.device.selector.empty());
  if (asked || (backend == "auto" && has_gpu())) {
    device_ = std::make_unique<gpu::Device>(options.device);
    const std::string obstacle = vulkan_fx_obstacle(*device_, plan_.shape);
    if (!obstacle.empty() && asked) {
      throw ResourceError(fmt::format("{} cannot correlate this: {}, or use --backend cpu",
                                      device_->info().name, obstacle));
    }
    if (!obstacle.empty()) device_.reset();
  }
  engine_ =
      device_ ? make_vulkan_fx_engine(*device_, plan_.shape) : make_cpu_fx_engine(plan_.shape);
}

std::string Correlator::device_name() const {
  return device_ ? device_->info().name : "the CPU";
}

/// At the middle of the samples.
std::vector<Correlator::Delay> Correlator::delays(std::int64_t first_sample,
                                                  std::int64_t count) const {
  std::vector<Delay> all(plan_.shape.inputs());
  if (plan_.tracks) {
    const double rate_hz = plan_.voltages.header().sample_rate_hz();
    const auto before = plan_.geometry->positions_m(static_cast<double>(first_sample) / rate_hz);
    const auto after =
        plan_.geometry->positions_m(static_cast<double>(first_sample + count) / rate_hz);
    for (std::size_t input = 0; input < all.size(); ++input) {
      const double first_s = before[input / plan_.shape.pols].w / light_speed_m_s;
      const double last_s = after[input / plan_.shape.pols].w / light_speed_m_s;
      const double per_sample_s = (last_s - first_s) / static_cast<double>(count);
      // The antenna counts where it was when the wavefront reached it, which is one delay earlier.
      all[input] = {(first_s + last_s) / 2 / (1 + per_sample_s * rate_hz), per_sample_s};
    }
  }
  for (std::size_t input = 0; input < plan_.gains.size(); ++input)
    all[input].seconds -= plan_.gains[input].delay_s;
  return all;
}

void Correlator::fill_signal(int band, int input, std::int64_t first_sample, int spectra,
                             const Delay& delay) {
  const FxShape& shape = plan_.shape;
  const Voltages& voltages = plan_.voltages;
  const std::size_t signal = static_cast<std::size_t>(band) * shape.inputs() + input;
  const std::span all(&block_.samples[signal * shape.signal_samples()], shape.signal_samples());
  const std::int64_t length = shape.fft_length();
  const std::span samples = all.first(spectra * length);
  std::ranges::fill(all.subspan(samples.size()), 0);
  const std::complex<double> gain = plan_.gains.empty() ? 1 : plan_.gains[input].gain;
  const bool used = gain != 0.0;

  if (used && voltages.holds(input, band, first_sample, std::ssize(samples))) {
    voltages.decode(input, band, first_sample, samples);
  } else {
    for (int spectrum = 0; spectrum < spectra; ++spectrum) {
      const std::span part = samples.subspan(spectrum * length, length);
      if (used && voltages.holds(input, band, first_sample + spectrum * length, length)) {
        voltages.decode(input, band, first_sample + spectrum * length, part);
      } else {
        std::ranges::fill(part, 0);
        gaps_[signal * gap_words(shape) + spectrum / 64] |= std::uint64_t{1} << spectrum % 64;
      }
    }
  }
  if (!used || (!plan_.tracks && plan_.gains.empty())) return;
  const double hz = voltages.zero_hz(band);
  const double first_s =
      delay.seconds - delay.per_sample_s * static_cast<double>(samples.size()) / 2;
  rotate_fringe(samples, Complex(1.0 / gain), -hz * first_s, -hz * delay.per_sample_s);
}

/// Whole samples of a delay go by reading earlier, its phase by turning each sample, and the
/// fraction that is left by a slope across each spectrum.
void Correlator::fill_block(std::int64_t first_sample, int spectra) {
  const FxShape& shape = plan_.shape;
  const std::int64_t count = std::int64_t{spectra} * shape.fft_length();
  const std::vector<Delay> delay = delays(first_sample, count);
  std::vector<std::int64_t> firsts;
  Complex* factor = block_.factors.data();
  for (const Delay& one : delay) {
    const double samples = one.seconds * plan_.voltages.header().sample_rate_hz();
    firsts.push_back(first_sample - std::llround(samples));
    const double slope = (std::round(samples) - samples) / shape.fft_length();
    for (int fine = 0; fine < shape.band_channels; ++fine)
      *factor++ = phasor(slope * (shape.lowest_bin() + fine));
  }
  plan_.voltages.load(firsts, count);
  std::ranges::fill(gaps_, 0);
  const std::size_t inputs = shape.inputs();
  parallel_blocks(inputs * shape.bands, 1 + 32768 / count, [&](std::size_t first, std::size_t end) {
    for (std::size_t signal = first; signal < end; ++signal) {
      const auto input = static_cast<int>(signal % inputs);
      fill_signal(static_cast<int>(signal / inputs), input, firsts[input], spectra, delay[input]);
    }
  });
}

void Correlator::count_losses() {
  if (std::ranges::all_of(gaps_, [](std::uint64_t word) { return word == 0; })) return;
  const FxShape& shape = plan_.shape;
  const std::size_t words = gap_words(shape);
  const std::size_t band_pitch = shape.baselines() * shape.products();
  losses_.resize(shape.bands * band_pitch);
  parallel_for(shape.bands, [&](std::size_t band) {
    const std::uint64_t* gaps = &gaps_[band * shape.inputs() * words];
    std::int64_t* loss = &losses_[band * band_pitch];
    for (int first = 0; first < shape.inputs(); first += shape.pols) {
      for (int second = first; second < shape.inputs(); second += shape.pols) {
        for (int pair = 0; pair < shape.products(); ++pair, ++loss) {
          const std::uint64_t* a = gaps + (first + pair / 2) * words;
          const std::uint64_t* b = gaps + (second + pair % 2) * words;
          for (std::size_t word = 0; word < words; ++word)
            *loss += std::popcount(a[word] | b[word]);
        }
      }
    }
  });
}

void Correlator::average(TrackRows& rows) const {
  const FxShape& shape = plan_.shape;
  const int products = shape.products();
  rows.value.resize(sums_.size());
  rows.weight.resize(sums_.size());
  const auto terms_of = [&](std::size_t baseline, int channel, int pair) {
    std::int64_t terms = plan_.integration_spectra * shape.averaged;
    for (int i = 0; !losses_.empty() && i < shape.averaged; ++i) {
      const std::size_t band = (channel * shape.averaged + i) / shape.band_channels;
      terms -= losses_[(band * shape.baselines() + baseline) * products + pair];
    }
    return static_cast<double>(terms);
  };
  parallel_blocks(shape.baselines(), 256, [&](std::size_t first, std::size_t end) {
    std::size_t index = first * shape.channels() * products;
    for (std::size_t baseline = first; baseline < end; ++baseline) {
      for (int channel = 0; channel < shape.channels(); ++channel) {
        for (int pair = 0; pair < products; ++pair, ++index) {
          const double terms = terms_of(baseline, channel, pair);
          // Dividing by the transform's length gives noise the same power in a channel as in a
          // sample.
          rows.value[index] = terms > 0 ? Complex(sums_[index] / (terms * shape.fft_length())) : 0;
          rows.weight[index] = static_cast<float>(terms);
        }
      }
    }
  });
}

TrackRows Correlator::integrate(int step) {
  const FxShape& shape = plan_.shape;
  const std::int64_t all = plan_.integration_spectra;
  losses_.clear();
  for (std::int64_t done = 0; done < all; done += shape.spectra) {
    context_.check_stop();
    fill_block((step * all + done) * shape.fft_length(),
               static_cast<int>(std::min<std::int64_t>(shape.spectra, all - done)));
    count_losses();
    engine_->add(block_);
  }
  engine_->take(sums_);

  TrackRows rows;
  const std::vector<Uvw> places =
      plan_.geometry ? plan_.geometry->positions_m((step + 0.5) * plan_.layout.interval_s)
                     : std::vector<Uvw>(shape.antennas);
  for (int first = 0; first < shape.antennas; ++first) {
    for (int second = first; second < shape.antennas; ++second) {
      const Uvw& a = places[first];
      const Uvw& b = places[second];
      rows.uvw_m.push_back({a.u - b.u, a.v - b.v, a.w - b.w});
      rows.antenna1.push_back(first);
      rows.antenna2.push_back(second);
    }
  }
  rows.time_s.assign(rows.size(), plan_.layout.time_s(step));
  rows.flagged.resize(rows.size());
  average(rows);
  return rows;
}

}  // namespace uvsplat
