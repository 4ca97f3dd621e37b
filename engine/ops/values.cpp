#include "engine/ops/values.hpp"

#include <algorithm>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// Null unless the array lies on the host, in this precision.
template <class Real>
const ChunkArrays<Real>* host_chunks(const ValueArray* array) {
  const auto* host = dynamic_cast<const HostArray<Real>*>(array);
  return host ? &host->chunks : nullptr;
}

/// Calls change(element of `sums`, chunk's number, index, x) for each sample that is kept.
template <class Real, class Change>
void update_kept(ChunkArrays<Real>& sums, const SampleSet& samples, double reference_hz,
                 Change&& change) {
  parallel_for(samples.size(), [&](std::size_t c) {
    const SampleChunk& chunk = samples[c];
    std::vector<Real> weights;
    weights.reserve(chunk.channels());
    for (const double hz : chunk.frequency_hz)
      weights.push_back(reference_hz > 0 ? taylor_weight(hz, reference_hz) : 0);
    for (std::size_t i = 0; i < chunk.size();) {
      for (const Real x : weights) {
        if (chunk.weight[i] > 0) change(sums[c][i], c, i, x);
        ++i;
      }
    }
  });
}

template <class Real>
void fill_with_zeros(ChunkArrays<Real>& chunks, const SampleSet& samples) {
  chunks.resize(samples.size());
  parallel_for(samples.size(), [&](std::size_t c) { chunks[c].assign(samples[c].size(), {}); });
}

}  // namespace

template <class Real>
void HostArray<Real>::renew(std::shared_ptr<HostArray>& array, const SampleSet& samples) {
  if (array.use_count() != 1) array = std::make_shared<HostArray>();
  fill_with_zeros<Real>(array->chunks, samples);
}

template <class Real>
ChunkValues HostArray<Real>::download() const {
  ChunkValues copy(chunks.size());
  parallel_for(copy.size(), [&](std::size_t c) {
    copy[c].resize(chunks[c].size());
    std::ranges::copy(chunks[c], copy[c].begin());
  });
  return copy;
}

Values& Values::add(const Values& other, float sign) {
  std::vector<Term> added = other.terms;
  for (Term& term : added) {
    term.sign *= sign;
    term.power += other.power;
  }
  for (Term& term : terms) term.power += power;
  terms.insert(terms.end(), added.begin(), added.end());
  power = 0;
  reference_hz = std::max(reference_hz, other.reference_hz);
  return *this;
}

Values Values::taylor_weighted(double nu0_hz, int exponent) const {
  return {terms, power + exponent, nu0_hz};
}

Values Values::of(int product, int as) const {
  Values own{{}, power, reference_hz};
  for (const Term& term : terms) {
    if (term.product == product || term.product == every_product)
      own.terms.emplace_back(term).product = as;
  }
  return own;
}

bool Values::is_multiple_of(Source source) const {
  return terms.size() == 1 && terms[0].source == source && terms[0].sign == 1 &&
         terms[0].power == 0;
}

const ValueArray* Values::subtracted_from_data() const {
  const bool is_residual = terms.size() == 2 && Values{{terms[0]}, power}.is(Source::data) &&
                           terms[1].sign == -1 && terms[1].power == 0;
  return is_residual ? terms[1].array.get() : nullptr;
}

template <class Real>
ChunkArrays<Real> Values::download(const SampleSet& samples, int product) const {
  const Values own = of(product);
  if constexpr (std::is_same_v<Real, float>) {
    if (own.is(Source::array)) return own.terms[0].array->download();
  }
  ChunkArrays<Real> sums;
  fill_with_zeros<Real>(sums, samples);
  for (const Term& term : own.terms) {
    const ChunkArrays<Real>* in_place = host_chunks<Real>(term.array.get());
    const ChunkValues copy = term.array && !in_place ? term.array->download() : ChunkValues();
    HostValues<Real> given;
    given.ones = term.source == Source::ones;
    const bool is_last = &term == &own.terms.back();
    update_kept<Real>(sums, samples, reference_hz, [&](auto& sum, auto c, auto i, Real x) {
      std::complex<Real> part = in_place     ? (*in_place)[c][i]
                                : term.array ? std::complex<Real>(copy[c][i])
                                             : given.at(samples[c], c, i);
      for (int k = 0; k < term.power; ++k) part *= x;
      sum += part * Real{term.sign};
      for (int k = 0; is_last && k < power; ++k) sum *= x;
    });
  }
  return sums;
}

template <class Real>
HostValues<Real>::HostValues(const Values& values, const SampleSet& samples, int product) {
  const Values own = values.of(product);
  ones = own.is(Values::Source::ones);
  subtracted = host_chunks<Real>(own.subtracted_from_data());
  if (!ones && !subtracted && !own.is(Values::Source::data))
    evaluated = own.download<Real>(samples);
}

template struct HostArray<float>;
template struct HostArray<double>;
template struct HostValues<float>;
template struct HostValues<double>;
template ChunkArrays<float> Values::download<float>(const SampleSet&, int) const;
template ChunkArrays<double> Values::download<double>(const SampleSet&, int) const;

}  // namespace uvsplat
