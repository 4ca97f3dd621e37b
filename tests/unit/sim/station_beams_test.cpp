#include "engine/sky/telescopes/station_beams.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <gmock/gmock.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/sky/telescopes/beam_screens.hpp"
#include "engine/sky/telescopes/beamformer.hpp"

namespace uvsplat {
namespace {

constexpr double evening_s = 59000.8 * day_s;
constexpr double one_arcmin_rad = 60 * arcsec_rad;
const SkyDirection beam_centre{3.1, 0.9};

Observation observation_at(double hz) {
  return {.phase_centre = beam_centre, .start_time_s = evening_s, .centre_frequency_hz = hz};
}

StationBeams dishes_of(const std::string& telescope, double hz) {
  const Instrument instrument{.telescope = telescope,
                              .lowest_hz = hz,
                              .stations = {{{"", 12}}},
                              .pointings = {beam_centre}};
  return {{}, instrument, observation_at(hz)};
}

double dish_power(const StationBeams& beams, double hz, double radius_rad) {
  return std::norm(beams.at(0, 0, evening_s, hz,
                            direction_at(0.6 * radius_rad, 0.8 * radius_rad, beam_centre))[0][0]);
}

/// Stations at the north pole, each with 12 antennas on a ring of its own size.
StationBeams ring_stations(int count, bool differential) {
  auto former = std::make_shared<Beamformer>(
      Beamformer{.first_s = evening_s, .last_s = evening_s + 8 * 3600});
  former->settings = {
      .centre = beam_centre, .station_direction = beam_centre, .tile_direction = beam_centre};
  for (int station = 0; station < count; ++station) {
    AntennaField field{.axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    for (int i = 0; i < 12; ++i) {
      const std::complex<double> place = std::polar(20.0 + station % 10, i * 0.5);
      field.elements.push_back({{place.real(), place.imag(), 0}, {true, i != station}});
    }
    former->settings.stations.push_back({field});
  }
  const Instrument instrument{.telescope = "LOFAR",
                              .stations = {std::vector<Station>(count)},
                              .pointings = {beam_centre},
                              .beamformers = {former}};
  return {{.differential = differential}, instrument, observation_at(60e6)};
}

/// Each station with the next, once a minute.
SampleSet neighbours(int stations, int minutes, std::vector<double> all_hz) {
  SampleChunk chunk{.frequency_hz = std::move(all_hz)};
  chunk.resize_rows(static_cast<std::size_t>(stations) * minutes);
  for (int row = 0; row < stations * minutes; ++row) {
    const auto [minute, station] = std::div(row, stations);
    chunk.time_s[row] = evening_s + 60.0 * minute;
    chunk.antenna1[row] = station;
    chunk.antenna2[row] = (station + 1) % stations;
  }
  for (std::size_t i = 0; i < chunk.size(); ++i) chunk.weight[i] = static_cast<float>(i % 7);
  return {chunk};
}

TEST(StationBeams, DishesHaveTheirPublishedWidths) {
  constexpr double over_12_m = light_speed_m_s / 12e9 / one_arcmin_rad;
  // The widths are in arcminutes × GHz. The ATCA's are those that MIRIAD lists.
  const std::tuple<std::string, double, double> published[] = {{"EVLA", 1.5, 42},
                                                               {"VLA", 10, 42},
                                                               {"EVLA", 22, 42},
                                                               {"MeerKAT", 1.28, 57.5 * 1.5},
                                                               {"MeerKAT", 0.8, 57.5 * 1.5},
                                                               {"MeerKAT", 2.4, 57.5 * 1.5},
                                                               {"GMRT", 0.65, 28.2},
                                                               {"ATCA", 1.38, 47.9},
                                                               {"ATCA", 5.5, 48.3},
                                                               {"ATCA", 9, 50.6},
                                                               {"ASKAP", 0.9, 1.09 * over_12_m},
                                                               {"ALMA", 230, 1.13 * over_12_m}};
  for (const auto& [telescope, ghz, width] : published) {
    const StationBeams beams = dishes_of(telescope, ghz * 1e9);
    const double radius_rad = width / ghz / 2 * one_arcmin_rad;
    EXPECT_NEAR(dish_power(beams, ghz * 1e9, 0), 1, 1e-6);
    EXPECT_GT(dish_power(beams, ghz * 1e9, 0.98 * radius_rad), 0.5) << beams.describe();
    EXPECT_LT(dish_power(beams, ghz * 1e9, 1.02 * radius_rad), 0.5) << beams.describe();
  }
}

TEST(StationBeams, PolynomialsFallToZeroAtEveryFrequency) {
  for (const auto& [telescope, centre_hz] :
       {std::pair{"EVLA", 1e9}, {"GMRT", 1e9}, {"ATCA", 2e9}}) {
    const StationBeams beams = dishes_of(telescope, centre_hz);
    for (int step = 0; step < 400; ++step) {
      const double hz = 7e7 * std::pow(1.02, step);
      double last = 1;
      for (int radius = 2; radius < 300; radius += 2) {
        const double power =
            dish_power(beams, hz, std::min(radius * one_arcmin_rad * 1e9 / hz, 1.0));
        ASSERT_LE(power, last) << telescope << " at " << hz;
        last = power;
      }
      ASSERT_LT(last, 1e-6);
    }
  }
}

TEST(StationBeams, TheDifferentialBeamIsOneAtTheCentre) {
  for (const auto& response : ring_stations(5, true).at(0, 0, evening_s + 999, 58e6, beam_centre)) {
    for (int k = 0; k < 4; ++k)
      EXPECT_LT(std::abs(response[k] - Complex(k % 3 == 0 ? 1 : 0)), 1e-6);
  }
}

TEST(StationBeams, TheMeanBeamIsTheMeanOverEverySample) {
  const StationBeams beams = ring_stations(4, false);
  const SampleSet samples = neighbours(4, 480, {55e6, 55.1e6, 60e6});
  const ImageGeometry geometry{.width = 200, .height = 120, .scale_rad = 3 * one_arcmin_rad};
  const HostImage mean = mean_beam(beams, samples, geometry, beam_centre, 120);
  const SampleChunk& chunk = samples.front();
  for (const auto& [x, y] : {std::pair{100, 60}, {133, 47}, {0, 119}}) {
    const SkyDirection direction = direction_at(geometry.l(x), geometry.m(y), beam_centre);
    double sum = 0;
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      const std::size_t row = i / chunk.channels();
      const auto all =
          beams.at(0, 0, chunk.time_s[row], chunk.frequency_hz[i % chunk.channels()], direction);
      for (int k = 0; k < 4; ++k)
        sum += 0.5 * chunk.weight[i] *
               std::real(all[chunk.antenna1[row]][k] * std::conj(all[chunk.antenna2[row]][k]));
    }
    EXPECT_NEAR(mean.at(x, y), sum / total_weight(samples), 2e-4);
  }
}

TEST(StationBeams, ScreensTakeLongerStepsToStayWithinTheirMemory) {
  const StationBeams beams = ring_stations(70, true);
  const ImageGeometry geometry{.width = 64, .height = 64, .scale_rad = one_arcmin_rad};
  const ScreenLayout layout =
      beam_screens(beams, neighbours(70, 480, {55e6, 60e6}), geometry, {}).layout();
  EXPECT_EQ(layout.frequencies.count, 2);
  EXPECT_NEAR(layout.times.count, 60, 1);
  EXPECT_THAT(warn_of_coarse_screens(beams), testing::HasSubstr("longer steps"));
  EXPECT_EQ(warn_of_coarse_screens(ring_stations(4, true)), "");
}

}  // namespace
}  // namespace uvsplat
