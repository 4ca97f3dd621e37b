#include "engine/formats/voltages/recording.hpp"

#include <algorithm>
#include <utility>

namespace uvsplat {
namespace {

/// Long rows are padded, or all the samples of one signal would share a few lines of the cache.
std::size_t pitch_of(const FrameTable& table) {
  const bool long_rows = table.frame_samples == 1 && table.frame_bytes % 2048 == 0;
  return table.frame_bytes + (long_rows ? 64 : 0);
}

std::size_t threads_of(const FrameTable& table) {
  return std::max<std::size_t>(table.offsets.size(), 1);
}

}  // namespace

int SignalShape::signal(int antenna, int pol, int band) const {
  int number = 0;
  for (const char axis : order)
    number = number * length_of(axis) + (axis == 'a' ? antenna : axis == 'p' ? pol : band);
  return number;
}

bool is_signal_order(std::string_view order) {
  return std::ranges::is_permutation(order, std::string_view("afp"));
}

Recording::Recording(InputFile file, RecordingHeader header, FrameTable table)
    : file_(std::move(file)),
      header_(std::move(header)),
      table_(std::move(table)),
      decoder_(header_.coding),
      thread_signals_(static_cast<int>(header_.shape.signals() / threads_of(table_))),
      pitch_(pitch_of(table_)) {}

bool Recording::is_lower_sideband(int signal) const {
  const std::vector<bool>& lower = table_.lower_sidebands;
  return lower.empty() ? header_.bandwidth_hz < 0 : lower[signal / thread_signals_];
}

void Recording::load(std::int64_t first, std::int64_t end) {
  const std::int64_t each = table_.frame_samples;
  const std::int64_t from = std::max<std::int64_t>(first, 0) / each;
  const std::int64_t to = (std::clamp<std::int64_t>(end, 0, header_.samples) + each - 1) / each;
  if (to <= from || (from >= first_frame_ && to <= first_frame_ + frames_)) return;
  // Reading ahead keeps short blocks, and long delays between antennas, from reading much twice.
  const auto ahead =
      static_cast<std::int64_t>((std::size_t{4} << 20) / (pitch_ * threads_of(table_)));
  first_frame_ = from;
  frames_ = std::min(to + ahead, header_.samples / each) - from;
  window_.clear();
  window_.resize(threads_of(table_) * frames_ * pitch_);
  const auto offset_of = [&](std::size_t thread, std::int64_t frame) {
    return table_.offsets.empty() ? table_.first_offset + frame * table_.frame_bytes
                                  : table_.offsets[thread][frame];
  };
  if (table_.offsets.empty() && pitch_ == table_.frame_bytes) {
    file_.read(offset_of(0, from), window_);
    return;
  }
  for (std::int64_t frame = 0; frame < frames_; ++frame) {
    for (std::size_t thread = 0; thread < threads_of(table_); ++thread) {
      const std::uint64_t offset = offset_of(thread, from + frame);
      if (offset == 0 && !table_.offsets.empty()) continue;
      file_.read(offset, {&window_[(thread * frames_ + frame) * pitch_], table_.frame_bytes});
    }
  }
}

bool Recording::holds(int signal, std::int64_t first, std::int64_t count) const {
  if (first < 0 || first + count > header_.samples) return false;
  if (table_.offsets.empty()) return true;
  const std::uint64_t* offsets = table_.offsets[signal / thread_signals_].data();
  return std::all_of(offsets + first / table_.frame_samples,
                     offsets + (first + count - 1) / table_.frame_samples + 1,
                     [](std::uint64_t offset) { return offset != 0; });
}

void Recording::decode(int signal, std::int64_t first, std::span<Complex> samples) const {
  const std::size_t stride_bits = 8 * pitch_ / table_.frame_samples;
  const std::size_t row = first - first_frame_ * table_.frame_samples;
  const std::size_t column = signal % thread_signals_;
  decoder_(&window_[signal / thread_signals_ * frames_ * pitch_],
           row * stride_bits + column * header_.coding.sample_bits(), stride_bits, samples);
}

}  // namespace uvsplat
