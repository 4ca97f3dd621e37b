#include "engine/ops/values.hpp"

#include <algorithm>
#include <span>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// Null unless the array lies on the host, in this precision.
template <class Real>
const ChunkArrays<Real>* host_chunks(const ValueArray* array) {
  const auto* host = dynamic_cast<const HostArray<Real>*>(array);
  return host ? &host->chunks : nullptr;
}

}  // namespace

/// One term's numbers on the host.
template <class Real>
class HostTerm {
 public:
  explicit HostTerm(const Values::Term& term)
      : term_(term), in_place_(host_chunks<Real>(term.array.get())) {
    if (term.array && !in_place_) copy_ = term.array->download();
  }

  /// Adds it to some samples of the chunk with this number, whose Taylor weights are `x`.
  void add(const SampleChunk& chunk, std::size_t number, std::size_t first, const Real* x,
           std::span<std::complex<Real>> sums) const {
    const auto add_each = [&](auto&& value_at) {
      const Real sign = term_.sign;
      const auto sweep = [&](int power) {
        for (std::size_t i = 0; i < sums.size(); ++i) {
          std::complex<Real> part(value_at(first + i));
          for (int k = 0; k < power; ++k) part *= x[i];
          sums[i] += part * sign;
        }
      };
      // With a constant power, the loop becomes vector code.
      term_.power == 0 ? sweep(0) : term_.power == 1 ? sweep(1) : sweep(term_.power);
    };
    const auto from = [](const auto* array) { return [array](std::size_t i) { return array[i]; }; };
    if (in_place_) return add_each(from((*in_place_)[number].data()));
    if (term_.array) return add_each(from(copy_[number].data()));
    if (term_.source == Values::Source::ones) return add_each([](std::size_t) { return Real{1}; });
    if (std::is_same_v<Real, float>) return add_each(from(chunk.value.data()));
    add_each([&](std::size_t i) { return chunk.exact_value(i); });
  }

 private:
  const Values::Term& term_;
  const ChunkArrays<Real>* in_place_;
  ChunkValues copy_;
};

template <class Real>
void HostArray<Real>::renew(std::shared_ptr<HostArray>& array, const SampleSet& samples) {
  if (array.use_count() != 1) array = std::make_shared<HostArray>();
  array->chunks.resize(samples.size());
  parallel_for(samples.size(),
               [&](std::size_t c) { array->chunks[c].assign(samples[c].size(), {}); });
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
  const std::vector<HostTerm<Real>> parts(own.terms.begin(), own.terms.end());
  ChunkArrays<Real> all(samples.size());
  parallel_for(samples.size(), [&](std::size_t c) {
    const SampleChunk& chunk = samples[c];
    // Some whole rows at a time, which stay in the cache from one term to the next.
    std::vector<Real> x((1023 / chunk.channels() + 1) * chunk.channels());
    for (std::size_t i = 0; reference_hz > 0 && i < x.size(); ++i)
      x[i] = taylor_weight(chunk.frequency_hz[i % chunk.channels()], reference_hz);
    all[c].resize(chunk.size());
    for (std::size_t first = 0; first < chunk.size(); first += x.size()) {
      const std::span sums(&all[c][first], std::min(x.size(), chunk.size() - first));
      std::ranges::fill(sums, Real{0});
      for (const HostTerm<Real>& part : parts) part.add(chunk, c, first, x.data(), sums);
      for (int k = 0; k < power; ++k) {
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] *= x[i];
      }
      for (std::size_t i = 0; i < sums.size(); ++i) {
        if (chunk.weight[first + i] == 0) sums[i] = 0;
      }
    }
  });
  return all;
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
