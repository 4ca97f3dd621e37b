#include "compute/fftw_plan.hpp"

#include <bit>
#include <mutex>

#include <fftw3.h>

#include "engine/core/bulk_vector.hpp"

namespace uvsplat::cpu {
namespace {

/// Only running a plan is thread-safe in FFTW.
std::mutex planner_lock;

template <class Real>
struct Fftw;

template <>
struct Fftw<float> {
  using Plan = fftwf_plan;
  static constexpr auto plan = fftwf_plan_dft_1d;
  static constexpr auto execute = fftwf_execute_dft;
  static constexpr auto destroy = fftwf_destroy_plan;
};

template <>
struct Fftw<double> {
  using Plan = fftw_plan;
  static constexpr auto plan = fftw_plan_dft_1d;
  static constexpr auto execute = fftw_execute_dft;
  static constexpr auto destroy = fftw_destroy_plan;
};

template <class Real>
auto* pairs(const std::complex<Real>* values) {
  return reinterpret_cast<Real(*)[2]>(const_cast<std::complex<Real>*>(values));
}

template <class Real>
void destroy_plan(typename Fftw<Real>::Plan plan) {
  const std::scoped_lock lock(planner_lock);
  Fftw<Real>::destroy(plan);
}

}  // namespace

template <class Real>
FftwPlan<Real>::FftwPlan(int length) {
  const BulkVector<std::complex<Real>> input(length);
  const BulkVector<std::complex<Real>> output(length);
  const std::scoped_lock lock(planner_lock);
  plan_.reset(Fftw<Real>::plan(length, pairs(input.data()), pairs(output.data()), FFTW_FORWARD,
                               FFTW_ESTIMATE | FFTW_PRESERVE_INPUT),
              destroy_plan<Real>);
}

template <class Real>
void FftwPlan<Real>::operator()(const std::complex<Real>* input, std::complex<Real>* output) const {
  Fftw<Real>::execute(static_cast<typename Fftw<Real>::Plan>(plan_.get()), pairs(input),
                      pairs(output));
}

template class FftwPlan<float>;
template class FftwPlan<double>;

RealPlaneTransform::RealPlaneTransform(int width, int height, std::complex<float>* rows) {
  auto* const pixels = reinterpret_cast<float*>(rows);
  const std::scoped_lock lock(planner_lock);
  forward_.reset(fftwf_plan_dft_r2c_2d(height, width, pixels, pairs(rows), FFTW_ESTIMATE),
                 destroy_plan<float>);
  backward_.reset(fftwf_plan_dft_c2r_2d(height, width, pairs(rows), pixels, FFTW_ESTIMATE),
                  destroy_plan<float>);
}

void RealPlaneTransform::forward() const {
  fftwf_execute(static_cast<fftwf_plan>(forward_.get()));
}

void RealPlaneTransform::backward() const {
  fftwf_execute(static_cast<fftwf_plan>(backward_.get()));
}

bool is_fftw_length(int length) {
  const int odd_part = length >> std::countr_zero(static_cast<unsigned>(length));
  return length % 16 == 0 && (odd_part <= 5 || odd_part == 25);
}

}  // namespace uvsplat::cpu
