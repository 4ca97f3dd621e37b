#include "uvsplat/operator.hpp"

#include <cmath>
#include <mutex>

#include <fmt/core.h>

#include "bindings/arguments.hpp"
#include "bindings/pixel_frame.hpp"
#include "compute/gridder_choice.hpp"
#include "compute/methods/method_choice.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/rounding.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t chunk_samples = std::size_t{1} << 17;
constexpr std::size_t max_channels = 16384;

void check_coordinates(std::span<const double> uvw_m, std::span<const double> frequency_hz) {
  constexpr double absurd = 1e30;
  if (uvw_m.size() % 3 != 0) throw UsageError("uvw must have three numbers for each row");
  const auto bad = std::ranges::find_if(uvw_m, [](double x) { return !(std::abs(x) < absurd); });
  if (bad != uvw_m.end()) {
    throw UsageError(
        fmt::format("uvw holds {} in row {}; leave that row out", *bad, (bad - uvw_m.begin()) / 3));
  }
  for (const double hz : frequency_hz) {
    if (hz > 0 && hz < absurd) continue;
    throw UsageError(fmt::format("freq holds {}; give each channel's frequency in hertz", hz));
  }
}

/// Gives each sample a row of its own, so that a fringe too fine for the pixels can be replaced
/// with the coarse one that has the same values there.
void fold_into_grid(SampleChunk& chunk, const ImageGeometry& geometry) {
  const std::vector<double> scales = chunk.inverse_wavelengths();
  const double period = 2 * geometry.uv_limit();
  std::vector<Uvw> folded;
  folded.reserve(chunk.size());
  for (const auto [u, v, w] : chunk.uvw_m) {
    for (const double scale : scales)
      folded.push_back(
          {std::remainder(u * scale, period), std::remainder(v * scale, period), w * scale});
  }
  chunk.frequency_hz = {light_speed_m_s};
  chunk.uvw_m = std::move(folded);
}

/// The power of two that brings a magnitude near 1, so that no sum of floats overflows or vanishes.
double normaliser(double magnitude) {
  return magnitude > 1e-300 ? std::ldexp(1.0, -std::ilogb(magnitude)) : 1;
}

}  // namespace

class Operator::State {
 public:
  State(std::span<const double> uvw_m, std::span<const double> frequency_hz,
        const OperatorOptions& options)
      : frame_(options),
        threads_(options.threads),
        count_(uvw_m.size() / 3 * frequency_hz.size()),
        epsilon_(options.epsilon),
        precise_(options.epsilon < min_single_epsilon) {
    check_coordinates(uvw_m, frequency_hz);
    if (threads_ < 0) throw UsageError("threads must be positive, or 0 for one on each core");
    const ThreadLimit limit(threads_);
    in_library_words([&] { start(options); });
    if (count_ == 0) return;
    make_samples(uvw_m, frequency_hz);
    // It cannot know how often it will be used, and reckons with once each way.
    if (choice_.may_change)
      reconsider(choice_, {frame_.geometry(), epsilon_, measure_extent(samples_), 2}, {}, {});
    run_prepared([] {});
  }

  const std::string& description() const { return description_; }

  template <class Real>
  void adjoint(std::span<const std::complex<Real>> vis, std::span<const Real> weights,
               std::span<Real> image, const std::stop_token& stop) {
    check_size("vis", vis.size(), count_);
    if (!weights.empty()) check_size("weights", weights.size(), count_);
    check_size("image", image.size(), frame_.geometry().pixels());
    if (count_ == 0) {
      std::ranges::fill(image, 0);
      return;
    }
    const Turn turn(*this, stop);
    const auto weighted = [&](std::size_t i) -> std::complex<double> {
      if (weights.empty()) return vis[i];
      return weights[i] == 0 ? 0 : std::complex<double>(vis[i]) * static_cast<double>(weights[i]);
    };
    const double scale =
        normaliser(largest_magnitude("vis times weights", count_, [&](std::size_t i) {
          return std::abs(weighted(i).real()) + std::abs(weighted(i).imag());
        }));
    for_each_sample([&](SampleChunk& chunk, std::size_t, std::size_t own, std::size_t i) {
      std::complex<double> value = weighted(i) * scale;
      if (frame_.has_offset()) value = product(value, std::conj(offset_phasor(i)));
      chunk.value[own] = Complex(value);
      if (precise_) chunk.remainder[own] = rounding_remainder(value);
    });
    HostImage copy;
    const HostImage* dirty = nullptr;
    run_prepared([&] {
      measurement_->reload(turn.context);
      measurement_->adjoint(Values::data(), *image_, turn.context);
      dirty = &choice_.backend->view(*image_, copy);
    });
    const double factor = static_cast<double>(count_) / scale;
    parallel_blocks(image.size(), chunk_samples, [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i)
        image[i] = static_cast<Real>(factor * dirty->exact(i));
    });
  }

  template <class Real>
  void forward(std::span<const Real> image, std::span<std::complex<Real>> vis,
               const std::stop_token& stop) {
    check_size("image", image.size(), frame_.geometry().pixels());
    check_size("vis", vis.size(), count_);
    if (count_ == 0) return;
    const Turn turn(*this, stop);
    double factor = 1;
    const auto hand_over = [&](const auto& chunks) {
      for_each_sample([&](SampleChunk&, std::size_t chunk, std::size_t own, std::size_t i) {
        std::complex<double> value = chunks[chunk][own];
        if (frame_.has_offset()) value = product(value, offset_phasor(i));
        vis[i] = std::complex<Real>(value * factor);
      });
    };
    run_prepared([&] {
      factor = 1 / load_model(image);
      const Values predicted = measurement_->forward(*image_, turn.context);
      precise_ ? hand_over(predicted.download<double>(samples_))
               : hand_over(predicted.download(samples_));
    });
  }

 private:
  /// One call's hold on the operator.
  struct Turn : Observer {
    Turn(State& state, const std::stop_token& stop)
        : lock(state.mutex_), limit(state.threads_), context(*this, stop) {}

    std::scoped_lock<std::mutex> lock;
    ThreadLimit limit;
    RunContext context;
  };

  void start(const OperatorOptions& options) {
    check_epsilon(options.epsilon, min_epsilon_of(options.gridder));
    const bool automatic = options.gridder == automatic_gridder;
    if (!automatic && find_gridder(options.gridder).uses_opengl)
      throw UsageError("gridder raster-gl is bound to one thread; use raster");
    const bool needs_cpu = !frame_.n_table().empty();
    if (needs_cpu && !automatic && options.gridder != "cpu")
      throw UsageError("with w, oblong or off-centre pixels need the gridder cpu or auto");
    choice_ = start_gridder(needs_cpu ? "cpu" : options.gridder, {.selector = options.device},
                            options.epsilon);
    description_ = fmt::format("{} on {}", choice_.gridder->name, choice_.backend->device_name());
  }

  void make_samples(std::span<const double> uvw_m, std::span<const double> frequency_hz) {
    const std::size_t rows = uvw_m.size() / 3;
    const std::size_t step = std::max<std::size_t>(chunk_samples / frequency_hz.size(), 1);
    const double finest = std::ranges::max(frequency_hz) / light_speed_m_s;
    samples_per_chunk_ = step * frequency_hz.size();
    samples_.resize((rows - 1) / step + 1);
    offset_paths_.resize(frame_.has_offset() ? rows : 0);
    parallel_blocks(rows, step, [&](std::size_t first, std::size_t end) {
      SampleChunk& chunk = samples_[first / step];
      chunk.frequency_hz.assign(frequency_hz.begin(), frequency_hz.end());
      chunk.uvw_m.reserve(end - first);
      double reach = 0;
      for (std::size_t row = first; row < end; ++row) {
        const Uvw baseline{uvw_m[3 * row], uvw_m[3 * row + 1], uvw_m[3 * row + 2]};
        if (frame_.has_offset()) offset_paths_[row] = frame_.offset_path(baseline);
        const Uvw& own = chunk.uvw_m.emplace_back(frame_.stretched(baseline));
        reach = std::max({reach, std::abs(own.u), std::abs(own.v)});
      }
      if (reach * finest >= frame_.geometry().uv_limit() || chunk.channels() > max_channels)
        fold_into_grid(chunk, frame_.geometry());
      chunk.resize_rows(chunk.rows());
      std::ranges::fill(chunk.weight, 1.0F);
      std::ranges::fill(chunk.value, Complex());
      if (precise_) chunk.remainder.assign(chunk.size(), Complex());
    });
    for (const double hz : frequency_hz) inverse_wavelengths_.push_back(hz / light_speed_m_s);
  }

  void prepare() {
    const ImageGeometry& geometry = frame_.geometry();
    OperatorRequest request{choice_.gridder, choice_.backend.get(), geometry, epsilon_};
    request.samples = {&samples_};
    request.extent = measure_extent(samples_);
    request.n_table = frame_.n_table();
    const MethodPlan method = choose_method(request);
    if (const std::string need = memory_shortfall(request, method, 2); !need.empty()) {
      const std::string message = "this shape and these samples need " + need;
      if (choice_.may_fall_back()) throw DeviceError(message);
      throw ResourceError(message);
    }
    image_ = choice_.backend->make_image(geometry);
    measurement_ = method.make({});
    description_ = fmt::format("{} on {}: {}", choice_.gridder->name,
                               choice_.backend->device_name(), method.description);
    if (choice_.fell_back) description_ += "; " + choice_.reason;
  }

  /// Runs work that needs the operator. With `auto`, the CPU takes over from a device that fails.
  void run_prepared(const std::function<void()>& work) {
    const auto run = [&] {
      if (!measurement_) prepare();
      work();
    };
    try {
      in_library_words(run);
    } catch (const DeviceError& error) {
      if (!choice_.may_fall_back()) throw;
      measurement_.reset();
      image_.reset();
      choice_ = fall_back(error);
      in_library_words(run);
    }
  }

  /// Returns what the pixels were multiplied by.
  template <class Real>
  double load_model(std::span<const Real> image) {
    const int width = frame_.geometry().width;
    const bool all_on_sky = frame_.n_table().empty() && frame_.on_sky(0, 0);
    const auto pixel = [&](std::size_t i) -> double {
      return all_on_sky || frame_.on_sky(static_cast<int>(i % width), static_cast<int>(i / width))
                 ? image[i]
                 : 0;
    };
    const double scale = normaliser(largest_magnitude(
        "image", image.size(), [&](std::size_t i) { return std::abs(pixel(i)); }));
    HostImage staged;
    HostImage* const own = image_->host_pixels();
    HostImage& model = own ? *own : (staged = HostImage(frame_.geometry()));
    model.remainders.resize(precise_ ? image.size() : 0);
    parallel_blocks(image.size(), chunk_samples, [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) {
        model.pixels[i] = static_cast<float>(scale * pixel(i));
        if (precise_) model.remainders[i] = rounding_remainder(scale * pixel(i));
      }
    });
    if (!own) choice_.backend->upload(staged, *image_);
    return scale;
  }

  /// Calls visit(chunk, its number, the index in it, the index in the caller's array).
  template <class Visitor>
  void for_each_sample(Visitor&& visit) {
    parallel_for(samples_.size(), [&](std::size_t c) {
      SampleChunk& chunk = samples_[c];
      for (std::size_t i = 0, size = chunk.size(); i < size; ++i)
        visit(chunk, c, i, c * samples_per_chunk_ + i);
    });
  }

  std::complex<double> offset_phasor(std::size_t sample) const {
    const std::size_t channels = inverse_wavelengths_.size();
    return phasor<double>(offset_paths_[sample / channels] *
                          inverse_wavelengths_[sample % channels]);
  }

  std::mutex mutex_;
  PixelFrame frame_;
  int threads_;
  std::size_t count_;
  double epsilon_;
  bool precise_;
  std::size_t samples_per_chunk_ = 0;
  SampleSet samples_;
  std::vector<double> offset_paths_;
  std::vector<double> inverse_wavelengths_;
  GridderChoice choice_;
  std::unique_ptr<MeasurementOperator> measurement_;
  std::unique_ptr<Image> image_;
  std::string description_;
};

Operator::Operator(std::span<const double> uvw_m, std::span<const double> frequency_hz,
                   const OperatorOptions& options)
    : state_(std::make_unique<State>(uvw_m, frequency_hz, options)) {}

Operator::Operator(Operator&& other) noexcept = default;
Operator& Operator::operator=(Operator&& other) noexcept = default;
Operator::~Operator() = default;

std::string Operator::describe() const {
  return state_->description();
}

void Operator::adjoint(std::span<const std::complex<float>> vis, std::span<const float> weights,
                       std::span<float> image, const std::stop_token& stop) {
  state_->adjoint(vis, weights, image, stop);
}

void Operator::adjoint(std::span<const std::complex<double>> vis, std::span<const double> weights,
                       std::span<double> image, const std::stop_token& stop) {
  state_->adjoint(vis, weights, image, stop);
}

void Operator::forward(std::span<const float> image, std::span<std::complex<float>> vis,
                       const std::stop_token& stop) {
  state_->forward(image, vis, stop);
}

void Operator::forward(std::span<const double> image, std::span<std::complex<double>> vis,
                       const std::stop_token& stop) {
  state_->forward(image, vis, stop);
}

}  // namespace uvsplat
