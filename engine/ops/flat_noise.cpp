#include "engine/ops/flat_noise.hpp"

namespace uvsplat {

Values FlatNoise::forward(const ImageList<const Image>& models, const RunContext& context) {
  Values all;
  // Only products that see each other's skies need their copies at once.
  for (auto& list : models.split(leaks() ? models.size() : 1)) {
    std::vector<std::unique_ptr<Image>> skies;
    for (int i = 0; i < list.size(); ++i) {
      Image& sky = *skies.emplace_back(backend_.make_image(list[i].geometry()));
      backend_.copy(list[i], sky);
      backend_.apply(PixelOperation::multiply, sky, *products_[list.first + i].screen);
      list.images[i] = &sky;
    }
    all += inner_->forward(list, context);
  }
  return all;
}

void FlatNoise::adjoint(const Values& values, const ImageList<Image>& images,
                        const RunContext& context) {
  inner_->adjoint(values, images, context);
  for (int i = 0; i < images.size(); ++i) {
    const auto& [screen, factor] = products_[images.first + i];
    backend_.apply(PixelOperation::multiply, images[i], *screen, factor);
  }
}

}  // namespace uvsplat
