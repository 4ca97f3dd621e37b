#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/instrument.hpp"

namespace uvsplat {

/// A telescope's round beam, from its published widths or polynomials.
class MeasuredDish {
 public:
  /// Whether the telescope has such a beam at any frequency.
  static bool knows(std::string_view telescope);
  /// Nothing if it has none near the observation's frequency.
  static std::optional<MeasuredDish> of(const Instrument& instrument,
                                        const Observation& observation);

  /// The telescope, the model and its source.
  const std::string& name() const { return name_; }
  /// What the model leaves out.
  const std::string& limits() const { return limits_; }
  /// Full, at half power.
  double width_rad(double hz) const;
  /// At the sine of the angle from the axis.
  double voltage(double hz, double sine) const;

 private:
  enum class Shape { polynomial, inverse_polynomial, cosine_taper, gaussian };

  /// The beam at one frequency. Angles are in arcminutes × GHz, and x is the square of one.
  struct Row {
    double hz = 0;
    double width = 0;
    std::array<double, 4> terms{};  ///< Of x to x⁴.
    /// From here on, the power falls as exp(−decay · x).
    double tail_x = 0;
    double tail_decay = 0;
  };

  MeasuredDish(Shape shape, std::string_view table, std::string name, std::string limits);

  double fitted_power(const Row& row, double x) const;
  void find_width_and_tail(Row& row) const;
  const Row& nearest_row(double hz) const;
  double width_at(double hz) const;

  Shape shape_;
  std::vector<Row> rows_;  ///< By frequency.
  std::string name_;
  std::string limits_;
};

}  // namespace uvsplat
