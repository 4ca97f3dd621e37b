#pragma once

#include <memory>
#include <vector>

#include "engine/samples/thermal_noise.hpp"
#include "jobs/image/planes/held_out_part.hpp"
#include "jobs/image/planes/plane_image.hpp"
#include "jobs/image/planes/slices.hpp"

namespace uvsplat {

/// One slice's images, which are sums over the parts of its samples: those that a cache yields in
/// turn, and those of the other members of its team. Only the leader's images are whole. A product
/// without samples is blank, and its images stay zero.
class SliceImager {
 public:
  /// Plans for a weighted slice, and grids nothing. The layout must outlive it.
  SliceImager(Slice slice, const PlaneLayout& layout, Imaging imaging, Team& team = alone());
  SliceImager(const SliceImager&) = delete;
  SliceImager& operator=(const SliceImager&) = delete;

  const Slice& slice() const { return slice_; }
  /// At the frequency of the leading product's samples, which is the reference of all Taylor terms.
  const Observation& observation() const { return observation_; }
  /// All but the beam.
  PlaneLabel label(std::size_t product, ImageRole role) const;
  const Imaging& imaging() const { return imaging_; }
  /// None where every product is blank. It counts all the samples.
  const std::optional<ImagingPlan>& plan() const { return plan_; }
  /// That of the samples in memory, or else of the first part. Where this process has none,
  /// it needs no memory.
  const ChosenMethod& method() const { return method_; }
  /// The memory of the samples that method() is for, and how many of them one product keeps.
  double part_bytes() const { return part_bytes_; }
  std::uint64_t part_samples() const { return part_samples_; }
  std::size_t products() const { return products_.size(); }
  /// The sum of its imaging weights.
  double weight(std::size_t product) const { return slice_.summaries[product].weight; }
  bool is_blank(std::size_t product) const { return weight(product) == 0; }

  /// With Taylor terms: the inverse of the matrix of the PSF moments' peaks, by rows.
  const std::vector<double>& inverse_moments(std::size_t product) const {
    return products_[product].inverse_moments;
  }

  // These two come before any gridding, and plan again.
  void stream(const std::shared_ptr<ScratchFile>& file, double part_bytes);
  void hold_in_memory();

  /// Takes the values and weights of another reading of the same rows, and keeps the operator. It
  /// is for one product and term without effects. Returns false, and changes nothing, unless the
  /// operator was prepared for every sample that `fresh` keeps.
  bool reload(const Slice& fresh, const PlaneLayout& layout, const RunContext& context);
  /// False while the plan is for more samples than are kept. The images then agree with those of a
  /// new plan within the epsilon, and not bit for bit.
  bool is_exact() const { return prepared_.empty() || extent_.count == part_samples_; }

  /// The residuals become the dirty images. All the team calls it.
  void make_first_images(bool with_psfs, const RunContext& context);
  /// After the first PSFs: one for each cell, if the grid is on. All the team calls it.
  void make_local_psfs(const PsfGrid& grid, const RunContext& context);
  /// Those of the leading product, by cell. They are zero where every product is blank.
  const std::vector<HostImage>& local_psfs() const { return local_psfs_; }
  /// Sets the dirty images aside, so that forget_models() can go back to them.
  void keep_dirty_images();
  /// Without such images, make_first_images() comes next.
  void forget_models();
  /// For some of the products, makes the residuals those of the models. The leader calls it, while
  /// the others follow().
  void update_residuals(IndexRange products, const RunContext& context);
  /// The same for images of some held-out samples, which are kept until drop_held_out().
  /// `targets` has PSF moments or residuals. Returns each product's share of its weight in them.
  std::vector<double> image_held_out(ImageRole role, const ProductImageLists& targets,
                                     const RunContext& context);
  void drop_held_out() { held_out_.reset(); }
  /// Does its share of the leader's major cycles on these slices, until dismiss().
  static void follow(std::span<const std::unique_ptr<SliceImager>> slices,
                     const RunContext& context);
  static void dismiss(Team& team);
  /// The visibilities of an image, or of Taylor terms, in each part where the product has samples.
  std::vector<BulkVector<Complex>> predict(std::size_t product, const std::vector<Image*>& terms,
                                           const RunContext& context);
  /// Shows each part of this process's samples, with one product's residual visibilities.
  using ResidualVisitor =
      std::function<void(const std::vector<SampleSet>&, const HostValues<float>&)>;
  void visit_residuals(std::size_t product, const ResidualVisitor& visit,
                       const RunContext& context);
  /// Of the image, from the scatter of those residuals. There is none if they are too few.
  std::optional<double> thermal_noise_jy(std::size_t product, const RunContext& context);
  /// Lets `change` alter values and weights, but bring back no dropped sample. Then
  /// make_first_images() comes next. It is for a team of one.
  void change_samples(const SetVisitor& change, const RunContext& context);
  /// Frees working memory while other slices are imaged.
  void rest();
  /// Frees all but the residuals and the models.
  void finish();

  /// 2 · terms − 1 moments. Products share them unless their weights differ.
  const std::vector<std::shared_ptr<Image>>& psfs(std::size_t product) const {
    return products_[product].psfs;
  }
  /// The first product that is not blank, whose PSF is written; else 0.
  std::size_t leading_product() const { return imaged_.empty() ? 0 : imaged_.front(); }
  Image& residual(std::size_t product, int term = 0) const {
    return *products_[product].residuals[term];
  }
  /// Once cleaning has begun, only if they are kept.
  const Image& dirty(std::size_t product, int term) const {
    const Images& kept = products_[product].dirty;
    return kept.empty() ? residual(product, term) : *kept[term];
  }
  /// With effects, of a product that is not blank: the sensitivity, over its peak.
  const HostImage& beam(std::size_t product) const { return products_[product].beam; }
  /// With a beam and Taylor terms: at each pixel, the mean of xᵏ for k from 1 to 2 · terms − 2,
  /// weighted by the power of the beam. Otherwise there are none.
  const std::vector<HostImage>& beam_moments(std::size_t product) const {
    return products_[product].beam_moments;
  }
  /// With effects, of a product that is not blank, until finish().
  const Flattening& flattening(std::size_t product) const { return flattenings_[product]; }
  /// A mask of where the leading product's beam is above the limit; null if that is everywhere.
  const Image* inside_beam() const { return inside_beam_.get(); }
  /// It is made, as zeros, when first asked for.
  Image& model(std::size_t product, int term = 0);

 private:
  using Images = std::vector<std::shared_ptr<Image>>;
  struct ProductImages {
    std::vector<double> inverse_moments;
    HostImage beam;
    std::vector<HostImage> beam_moments;
    Images psfs;
    Images dirty;
    Images residuals;
    Images models;
  };
  using PartWork = std::function<void(PartOperators&, const ProductImageLists&)>;

  Images make_images(std::size_t count) const;
  ProductImageLists list(Images ProductImages::* kind, IndexRange wanted) const;
  void plan_parts();
  /// With `changes`, a visit may alter the samples' values.
  void for_each_part(const std::function<void(PartOperators&)>& visit, const RunContext& context,
                     bool changes = false);
  /// Makes each of `targets` the weighted mean of what `work` makes of it for each part.
  void sum_parts(const ProductImageLists& targets, const PartWork& work, const RunContext& context);
  void run_held_out(ImageRole role, const ProductImageLists& targets, const RunContext& context);
  void flatten(const RunContext& context);
  void apply_mean_beam(const RunContext& context);
  /// Returns false unless the images come from an earlier run.
  bool load_reused(ImageRole role, const ProductImageLists& targets) const;
  void subtract_continuum(const RunContext& context);
  Scatter sum_scatter(std::size_t product, const RunContext& context);
  void run_major_cycle(IndexRange wanted, const RunContext& context);

  Slice slice_;
  const PlaneLayout* layout_;
  Observation observation_;
  Imaging imaging_;
  Team& team_;
  SampleExtent extent_;
  std::optional<ImagingPlan> plan_;
  ChosenMethod method_;
  double part_bytes_ = 0;
  std::uint64_t part_samples_ = 0;
  std::vector<ProductImages> products_;
  std::vector<std::size_t> imaged_;  ///< The products that are not blank.
  std::vector<Flattening> flattenings_;
  std::unique_ptr<Image> inside_beam_;
  std::vector<HostImage> local_psfs_;
  std::optional<PartOperators> resident_;
  std::optional<HeldOutPart> held_out_;
  std::vector<std::vector<char>> prepared_;  ///< After a reload: the samples that the operator has.
};

}  // namespace uvsplat
