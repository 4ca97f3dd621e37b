#pragma once

#include <functional>

#include "engine/core/index_range.hpp"
#include "engine/core/run_context.hpp"
#include "engine/ops/backend.hpp"
#include "engine/ops/values.hpp"

namespace uvsplat {

/// An image for each of some neighbouring polarisation products.
template <class AnyImage>
struct ImageList {
  ImageList(AnyImage& image, int product = 0) : images{&image}, first(product) {}
  template <class Pointer>
  ImageList(const std::vector<Pointer>& list, int first_product = 0)
      : images(list.begin(), list.end()), first(first_product) {}

  int size() const { return static_cast<int>(images.size()); }
  IndexRange products() const { return {first, first + size()}; }
  AnyImage& operator[](int index) const { return *images[index]; }
  /// In lists of at most `count`.
  std::vector<ImageList> split(int count) const {
    std::vector<ImageList> lists;
    for (int i = 0; i < size(); ++i) {
      if (i % count == 0) lists.emplace_back(std::vector<AnyImage*>(), first + i);
      lists.back().images.push_back(images[i]);
    }
    return lists;
  }

  std::vector<AnyImage*> images;
  int first;
};

/// The transform between images and the samples that it was prepared for: a set for each product,
/// with the same rows and channels. Those must outlive it, and the images come from its back end.
class MeasurementOperator {
 public:
  virtual ~MeasurementOperator() = default;

  /// V = Σ model · exp(+2πi (ul + vm + w(n−1))). It stays where it was computed.
  virtual Values forward(const ImageList<const Image>& models, const RunContext& context) = 0;
  /// image = Σ weight · Re[V · exp(−2πi (ul + vm + w(n−1)))] / Σ weight
  virtual void adjoint(const Values& values, const ImageList<Image>& images,
                       const RunContext& context) = 0;
  /// The first product's adjoints of the data and of ones, in one pass where that is quicker.
  virtual void dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) {
    adjoint(Values::data(), dirty, context);
    adjoint(Values::ones(), psf, context);
  }
  /// Whether the samples of each product in a call also see the skies of the others in it.
  virtual bool leaks() const { return false; }
  /// Takes up changed data and weights. A sample dropped at preparation must stay dropped.
  virtual void reload(const RunContext& context) = 0;
  /// Frees the grids and other working memory until they are next needed, while others work.
  virtual void rest() = 0;
};

/// An operator that changes what goes into another, or what comes out of it.
class OperatorWrapper : public MeasurementOperator {
 public:
  explicit OperatorWrapper(std::shared_ptr<MeasurementOperator> inner) : inner_(std::move(inner)) {}

  bool leaks() const override { return inner_->leaks(); }
  void reload(const RunContext& context) override { inner_->reload(context); }
  void rest() override { inner_->rest(); }

 protected:
  std::shared_ptr<MeasurementOperator> inner_;
};

/// Joins operators of one product each, which `make` makes. All but the last one used rest.
std::unique_ptr<MeasurementOperator> take_turns(
    std::size_t products,
    const std::function<std::unique_ptr<MeasurementOperator>(std::size_t product)>& make);

}  // namespace uvsplat
