#include "engine/sky/telescopes/lofar_station.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "engine/core/phasor.hpp"
#include "engine/core/units.hpp"
#include "engine/sky/telescopes/coefficients.hpp"

namespace uvsplat {
namespace embedded {
extern const std::string_view beams_lofar_hba, beams_lofar_lba;
}

namespace {

/// Hamaker's model of a pair of crossed dipoles, at one frequency.
class HamakerDipoles {
 public:
  HamakerDipoles(const AntennaField& field, double hz) : axes_(field.axes) {
    static const auto high_band = coefficient_rows(embedded::beams_lofar_hba);
    static const auto low_band = coefficient_rows(embedded::beams_lofar_lba);
    const bool is_high = !field.tile_m.empty();
    const double f = is_high ? (hz - 180e6) / 60e6 : (hz - 55e6) / 45e6;
    for (const std::vector<double>& row : is_high ? high_band : low_band) {
      const double scale = std::pow(f, row[1]);
      for (std::size_t i = 0; i < terms_.size(); ++i)
        terms_[i].at(static_cast<int>(row[0])) +=
            scale * std::complex(row[2 + 2 * i], row[3 + 2 * i]);
    }
  }

  Jones response(const Incidence& line) const {
    const auto& [p, q, normal] = axes_;
    const double height = earth::dot(normal, line.towards);
    if (height <= 0) return {};
    const double theta = std::acos(std::min(height, 1.0));
    std::array<std::complex<double>, 4> gains{};
    for (std::size_t i = 0; i < gains.size(); ++i) {
      for (int power = powers - 1; power >= 0; --power)
        gains[i] = gains[i] * theta + terms_[i][power];
    }
    const EarthVector along_phi = earth::normal_to(normal, line.towards, q);
    const EarthVector along_theta = earth::cross(along_phi, line.towards);
    // Azimuths count from the X dipole, which points south-west.
    const std::complex<double> first =
        std::complex(earth::dot(along_phi, q), -earth::dot(along_phi, p)) *
        std::polar(1.0, -1.25 * pi);
    const std::complex<double> third = std::conj(first * first * first);
    const Jones local{first.real() * gains[0] + third.real() * gains[2],
                      -first.imag() * gains[1] - third.imag() * gains[3],
                      first.imag() * gains[0] + third.imag() * gains[2],
                      first.real() * gains[1] + third.real() * gains[3]};
    const auto from_sky = [&](int row, const EarthVector& axis) {
      return local[2 * row] * earth::dot(along_theta, axis) +
             local[2 * row + 1] * earth::dot(along_phi, axis);
    };
    return {from_sky(0, line.north), from_sky(0, line.east), from_sky(1, line.north),
            from_sky(1, line.east)};
  }

 private:
  static constexpr int powers = 5;

  std::array<EarthVector, 3> axes_;
  /// By the columns of the table, and by the power of the zenith angle.
  std::array<std::array<std::complex<double>, powers>, 4> terms_{};
};

/// For each of many directions, the turns of phase in a metre along each axis.
class PhaseSlopes {
 public:
  PhaseSlopes(std::span<const Incidence> lines, double hz, const EarthVector& steered,
              double steered_hz) {
    for (int axis = 0; axis < 3; ++axis) {
      for (const Incidence& line : lines)
        slopes_[axis].push_back((hz * line.towards[axis] - steered_hz * steered[axis]) /
                                light_speed_m_s);
    }
  }

  /// Adds the signal of an antenna at this offset.
  void add(const EarthVector& offset_m, std::span<std::complex<float>> sums) const {
    const auto [x, y, z] = offset_m;
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] += phasor(x * slopes_[0][i] + y * slopes_[1][i] + z * slopes_[2][i]);
  }

 private:
  std::array<std::vector<double>, 3> slopes_;
};

/// For X and Y, the sum of a field's elements, each of which is the mean of a tile's dipoles.
std::array<std::vector<std::complex<float>>, 2> sum_elements(const AntennaField& field,
                                                             const LofarSteering& steering,
                                                             double hz,
                                                             std::span<const Incidence> lines) {
  using Sums = std::vector<std::complex<float>>;
  const PhaseSlopes in_station(lines, hz, steering.station, steering.station_hz);
  Sums both(lines.size());
  std::array sums{both, both};
  for (const auto& [offset_m, on] : field.elements) {
    if (on[0] || on[1]) in_station.add(offset_m, on[0] && on[1] ? both : sums[on[0] ? 0 : 1]);
  }
  Sums tile(lines.size(), field.tile_m.empty() ? 1.0F : 0.0F);
  const PhaseSlopes in_tile(lines, hz, steering.tile, hz);
  for (const EarthVector& offset_m : field.tile_m) in_tile.add(offset_m, tile);
  const auto dipoles = static_cast<float>(std::max<std::size_t>(field.tile_m.size(), 1));
  for (Sums& sum : sums) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = (sum[i] + both[i]) * tile[i] / dipoles;
  }
  return sums;
}

}  // namespace

std::vector<Jones> lofar_response(std::span<const AntennaField> station,
                                  const LofarSteering& steering, double hz,
                                  std::span<const Incidence> sightlines, AppliedBeam part) {
  std::vector<Jones> responses(sightlines.size());
  if (part == AppliedBeam::element && !station.empty()) {
    const HamakerDipoles dipoles(station.front(), hz);
    std::ranges::transform(sightlines, responses.begin(),
                           [&](const Incidence& line) { return dipoles.response(line); });
    return responses;
  }
  std::array<double, 2> working{};
  for (const AntennaField& field : station) {
    for (const AntennaField::Element& element : field.elements) {
      for (const int feed : {0, 1}) working[feed] += element.on[feed] ? 1 : 0;
    }
  }
  for (const AntennaField& field : station) {
    const auto sums = sum_elements(field, steering, hz, sightlines);
    const HamakerDipoles dipoles(field, hz);
    for (std::size_t i = 0; i < responses.size(); ++i) {
      const Jones element =
          part == AppliedBeam::array_factor ? Jones{1, 0, 0, 1} : dipoles.response(sightlines[i]);
      for (int k = 0; k < 4; ++k)
        responses[i][k] +=
            product<double>(sums[k / 2][i], element[k]) / std::max(working[k / 2], 1.0);
    }
  }
  return responses;
}

}  // namespace uvsplat
