#include "viewer/live/background_race.hpp"

#include <utility>

#include "engine/core/error.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {

void BackgroundRace::start(const ImagingOptions& options, const Settings& settings) {
  compare::Options race{.imaging = options, .sweeps = std::vector<std::string>()};
  race.imaging.epsilon = settings.options.epsilon;
  publish({.running = true});
  thread_ = std::jthread([this, race, settings](const std::stop_token& stop) {
    const RunContext context(*this, stop);
    try {
      LoadedData data = *settings.data;
      fit_to_image(data, settings.options.geometry(), settings.options.imaging_weights(), context);
      publish({.result = run_comparison(race, settings.data->name, data.samples,
                                        settings.options.geometry(), context)});
    } catch (const Interrupted&) {
      publish({});
    } catch (const std::exception&) {
      publish({.error = std::current_exception()});
    }
  });
}

BackgroundRace::Status BackgroundRace::status() {
  const std::scoped_lock lock(mutex_);
  return status_;
}

bool BackgroundRace::take_change() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(changed_, false);
}

void BackgroundRace::progress(std::string_view /*task*/, double fraction) {
  publish({.running = true, .fraction = fraction});
}

void BackgroundRace::publish(Status status) {
  {
    const std::scoped_lock lock(mutex_);
    status_ = std::move(status);
    changed_ = true;
  }
  wake_();
}

}  // namespace uvsplat::live
