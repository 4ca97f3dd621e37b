// The sum over facets of each one's gains times an operator on its own small grid.

#include <algorithm>
#include <complex>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "compute/methods/facets/facet_grid.hpp"
#include "compute/methods/grouped_operator.hpp"
#include "compute/methods/method_plan.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/text.hpp"
#include "engine/sky/facets/facet_response.hpp"

namespace uvsplat {
namespace {

FacetGrid grid_of(const OperatorRequest& request, std::size_t facet, int feather) {
  return {request.facets->layout().patch(facet, feather), request.geometry, request.extent};
}

/// The planner would pad more, to narrow the kernel. Here that saves no time, and costs memory.
KernelRequest kernel_for(const OperatorRequest& request) {
  KernelRequest kernel = request.kernel;
  if (kernel == KernelRequest() && request.epsilon >= 1e-4) kernel.padding = 1.5;
  return kernel;
}

/// Sets each channel's exp(2πi · path / wavelength).
void find_fringes(double path_m, const std::vector<double>& scales, std::vector<Complex>& fringes) {
  for (std::size_t i = 0; i < scales.size(); ++i) fringes[i] = phasor(path_m * scales[i]);
}

/// Facets take turns with one copy of the samples, so the memory does not grow with their number.
/// Predictions have hard edges, as in WSClean, even where images are feathered.
class FacetOperator final : public MeasurementOperator {
 public:
  explicit FacetOperator(OperatorRequest request)
      : request_(std::move(request)),
        facets_(*request_.facets),
        backend_(*request_.backend),
        predictions_(request_.samples.size()) {}

  Values forward(const ImageList<const Image>& models, const RunContext& context) override {
    if (turned_.empty()) copy_samples();
    // A facet's own prediction takes the place of the values.
    for (SampleChunk& chunk : turned_) chunk.value = BulkVector<Complex>();
    Values all;
    for (int i = 0; i < models.size(); ++i) {
      const int product = models.first + i;
      HostArray<float>::renew(predictions_[product], *request_.samples[product]);
      all += Values::holding(predictions_[product], product);
    }
    for_each_facet("predicting", context, [&](std::size_t facet, const RunContext& quiet) {
      const FacetGrid grid = grid_of(request_, facet, 0);
      const std::unique_ptr<Image> small = backend_.make_image(grid.geometry());
      std::unique_ptr<MeasurementOperator> own;
      for (int i = 0; i < models.size(); ++i) {
        HostImage copy;
        if (!cut_out(backend_.view(models[i], copy), grid.patch(), *small->host_pixels())) continue;
        if (!own) own = make_operator(grid, quiet);
        const Values seen = own->forward(std::as_const(*small), quiet);
        const StageTimer timer(context, "degrid");
        add_prediction(facet, grid, seen, models.first + i, models.products());
      }
    });
    return all;
  }

  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override {
    if (turned_.empty()) copy_samples();
    for (SampleChunk& chunk : turned_) chunk.value.resize(chunk.size(), Complex());
    std::vector<HostValues<float>> on_host;
    for (int i = 0; i < images.size(); ++i) {
      on_host.emplace_back(values, *request_.samples[images.first + i], images.first + i);
      backend_.clear(images[i]);
    }
    for_each_facet("gridding", context, [&](std::size_t facet, const RunContext& quiet) {
      const FacetGrid grid = grid_of(request_, facet, facets_.options().feather_pixels);
      const std::unique_ptr<Image> small = backend_.make_image(grid.geometry());
      const std::unique_ptr<MeasurementOperator> own = make_operator(grid, quiet);
      for (int i = 0; i < images.size(); ++i) {
        {
          const StageTimer timer(context, "grid");
          turn_towards(facet, grid, on_host, images.first + i, images.products());
        }
        own->reload(quiet);
        own->adjoint(Values::data(), *small, quiet);
        paste(*small->host_pixels(), grid.patch(), *images[i].host_pixels());
      }
    });
  }

  bool leaks() const override { return request_.leaks(); }
  void reload(const RunContext& /*context*/) override { turned_.clear(); }
  void rest() override {
    turned_.clear();
    std::ranges::fill(predictions_, nullptr);
  }

 private:
  template <class Visitor>
  void for_each_facet(std::string_view task, const RunContext& context, const Visitor& visit) {
    StagesOnly stages(context);
    const RunContext quiet = context.observed_by(stages);
    double done = 0;
    for (const std::size_t facet : facets_.in_image()) {
      context.progress(task, done++ / static_cast<double>(facets_.in_image().size()));
      visit(facet, quiet);
    }
    context.progress(task, 1);
  }

  /// Products have their own weights, so those go into the values, and a kept sample weighs 1.
  void copy_samples() {
    const SampleSet& first = *request_.samples.front();
    turned_.resize(first.size());
    parallel_for(first.size(), [&](std::size_t number) {
      SampleChunk& chunk = turned_[number];
      chunk.frequency_hz = first[number].frequency_hz;
      chunk.resize_rows(first[number].rows());
      chunk.value = BulkVector<Complex>();
      std::ranges::fill(chunk.weight, 0.0F);
      for (const SampleSet* samples : request_.samples) {
        for (std::size_t i = 0; i < chunk.size(); ++i) {
          if ((*samples)[number].weight[i] > 0) chunk.weight[i] = 1;
        }
      }
    });
    kept_ = total_weight(turned_);
    weights_.clear();
    for (const SampleSet* samples : request_.samples) weights_.push_back(total_weight(*samples));
  }

  std::unique_ptr<MeasurementOperator> make_operator(const FacetGrid& grid,
                                                     const RunContext& context) {
    parallel_for(turned_.size(), [&](std::size_t number) {
      std::ranges::transform((*request_.samples.front())[number].uvw_m,
                             turned_[number].uvw_m.begin(),
                             [&](const Uvw& baseline) { return grid.own(baseline); });
    });
    SampleExtent extent = grid.extent();
    extent.count = static_cast<std::uint64_t>(kept_);
    ImagingPlan plan = plan_for(*request_.gridder, grid.geometry(), extent, request_.epsilon,
                                request_.cost_model(), kernel_for(request_));
    plan.n_table = grid.n_table();
    return request_.gridder->make_operator(backend_, plan, turned_, context);
  }

  /// Calls visit(chunk's number, product, first sample, response times fringe) for each row of the
  /// products that see this sky.
  template <class Visitor>
  void for_each_response(std::size_t facet, const FacetGrid& grid, int sky, IndexRange products,
                         const Visitor& visit) const {
    std::vector<std::pair<int, MuellerElement>> seeing;
    for (int product = products.begin; product < products.end; ++product) {
      if (product != sky && !leaks()) continue;
      MuellerElement element = facets_.element(request_.products[product], request_.products[sky]);
      if (!element.terms.empty()) seeing.emplace_back(product, std::move(element));
    }
    parallel_for(turned_.size(), [&](std::size_t number) {
      const SampleChunk& chunk = (*request_.samples[sky])[number];
      FacetResponse response(facets_, facet, chunk);
      const std::vector<double> scales = chunk.inverse_wavelengths();
      std::vector<Complex> fringes(scales.size());
      std::vector<Complex> factors(scales.size());
      for (std::size_t row = 0; row < chunk.rows(); ++row) {
        find_fringes(grid.path_m(chunk.uvw_m[row]), scales, fringes);
        for (const auto& [product_seeing, element] : seeing) {
          std::ranges::transform(response.of(row, element), fringes, factors.begin(),
                                 product<float>);
          visit(number, product_seeing, row * scales.size(), factors);
        }
      }
    });
  }

  void add_prediction(std::size_t facet, const FacetGrid& grid, const Values& seen, int sky,
                      IndexRange products) {
    const auto* in_place = dynamic_cast<const HostArray<float>*>(seen.terms.front().array.get());
    const ChunkValues copy = in_place ? ChunkValues() : seen.download(turned_);
    const ChunkValues& values = in_place ? in_place->chunks : copy;
    for_each_response(facet, grid, sky, products,
                      [&](std::size_t number, int seeing, std::size_t first,
                          const std::vector<Complex>& factors) {
                        Complex* const sums = &predictions_[seeing]->chunks[number][first];
                        const Complex* const own = &values[number][first];
                        for (std::size_t i = 0; i < factors.size(); ++i)
                          sums[i] += product(own[i], factors[i]);
                      });
  }

  void turn_towards(std::size_t facet, const FacetGrid& grid,
                    const std::vector<HostValues<float>>& values, int sky, IndexRange products) {
    parallel_for(turned_.size(),
                 [&](std::size_t number) { std::ranges::fill(turned_[number].value, Complex()); });
    for_each_response(facet, grid, sky, products,
                      [&](std::size_t number, int seeing, std::size_t first,
                          const std::vector<Complex>& factors) {
                        const SampleChunk& chunk = (*request_.samples[seeing])[number];
                        const HostValues<float>& own = values[seeing - products.begin];
                        const double scale = weights_[seeing] > 0 ? kept_ / weights_[seeing] : 0;
                        Complex* const sums = &turned_[number].value[first];
                        for (std::size_t i = 0; i < factors.size(); ++i) {
                          sums[i] +=
                              product(own.at(chunk, number, first + i), std::conj(factors[i])) *
                              static_cast<float>(scale * chunk.weight[first + i]);
                        }
                      });
  }

  /// Returns whether there is any flux.
  static bool cut_out(const HostImage& whole, const FacetPatch& patch, HostImage& small) {
    bool has_flux = false;
    for (int y = 0; y < small.geometry.height; ++y) {
      for (int x = 0; x < small.geometry.width; ++x) {
        small.at(x, y) = patch.shares.at(x, y) * whole.at(patch.first_x + x, patch.first_y + y);
        has_flux |= small.at(x, y) != 0;
      }
    }
    return has_flux;
  }

  static void paste(const HostImage& small, const FacetPatch& patch, HostImage& whole) {
    for (int y = 0; y < small.geometry.height; ++y) {
      for (int x = 0; x < small.geometry.width; ++x)
        whole.at(patch.first_x + x, patch.first_y + y) += patch.shares.at(x, y) * small.at(x, y);
    }
  }

  OperatorRequest request_;
  const Facets& facets_;
  Backend& backend_;
  SampleSet turned_;  ///< As the facet at work sees them.
  double kept_ = 0;
  std::vector<double> weights_;  ///< For each product.
  std::vector<std::shared_ptr<HostArray<float>>> predictions_;
};

}  // namespace

MethodPlan plan_facets(const OperatorRequest& request) {
  const Facets& facets = *request.facets;
  const std::size_t largest = std::ranges::max(
      facets.in_image(), {}, [&](std::size_t facet) { return facets.layout().pixels_of(facet); });
  const FacetGrid grid = grid_of(request, largest, facets.options().feather_pixels);
  OperatorRequest own = request;
  own.facets.reset();
  own.kernel = kernel_for(request);
  own.samples.resize(1);
  std::tie(own.geometry, own.extent, own.n_table) =
      std::tie(grid.geometry(), grid.extent(), grid.n_table());
  MethodPlan method = plan_stacking(own);
  method.grid.n_table = {};
  method.description = fmt::format("{}, the largest with {}",
                                   counted(facets.in_image().size(), "facet"), method.description);
  method.cost *= static_cast<double>(facets.in_image().size());
  const auto [rows, stored] = request.stored_size();
  const double copies = rows * static_cast<double>(SampleChunk::row_bytes(0, {})) +
                        stored * (stored_sample_bytes +
                                  sizeof(Complex) * static_cast<double>(request.samples.size()));
  // The table of n, the shares, the small image and its corrections, and the map of facets.
  const double images = 20.0 * static_cast<double>(grid.geometry().pixels()) +
                        2.0 * static_cast<double>(request.geometry.pixels());
  method.bytes += copies + images;
  method.sample_work_bytes += copies + std::exchange(method.resting_bytes, 0);
  method.make = [request](const RunContext& /*context*/) {
    return std::make_unique<FacetOperator>(request);
  };
  return method;
}

}  // namespace uvsplat
