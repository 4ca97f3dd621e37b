#include "viewer/painter.hpp"

#include <algorithm>
#include <utility>

#include "engine/plot/rgb_png.hpp"
#include "shaders/view/view.h"
#include "spirv/view.hpp"
#include "viewer/theme.hpp"

namespace uvsplat::viewer {
namespace {

constexpr int palette_count = static_cast<int>(Palette::count);

std::vector<float> palette_texels() {
  std::vector<float> texels;
  for (int row = 0; row < palette_count; ++row) {
    for (int step = 0; step < glsl::palette_steps; ++step) {
      const ImVec4 colour =
          palette_colour(static_cast<Palette>(row), step / (glsl::palette_steps - 1.0));
      texels.insert(texels.end(), {colour.x, colour.y, colour.z, colour.w});
    }
  }
  return texels;
}

gpu::Rectangle clipped(const ImVec4& clip, ImVec2 size) {
  const auto left = static_cast<int>(std::clamp(clip.x, 0.0F, size.x));
  const auto top = static_cast<int>(std::clamp(clip.y, 0.0F, size.y));
  return {left, top, static_cast<int>(std::clamp(clip.z, 0.0F, size.x)) - left,
          static_cast<int>(std::clamp(clip.w, 0.0F, size.y)) - top};
}

template <class T>
void append_bytes(std::string& text, const T* values, std::size_t count = 1) {
  text.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

}  // namespace

Painter::Painter(gpu::Device& device, VkSurfaceKHR surface)
    : device_(device),
      palettes_(device,
                {gpu::TextureKind::tables, gpu::TexelFormat::rgba32f, glsl::palette_steps, 1,
                 palette_count},
                palette_texels()),
      swapchain_(device, surface) {
  const ImVec4 background = ImColor(colours::background);
  picture_.vertex = {embedded::view_triangles_vert};
  picture_.background = {background.x, background.y, background.z, 1};
}

void Painter::load_glyphs() {
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  unsigned char* coverage = nullptr;
  gpu::TextureShape shape{.format = gpu::TexelFormat::r32f};
  atlas.GetTexDataAsAlpha8(&coverage, &shape.width, &shape.height);
  std::vector<float> texels(coverage, coverage + shape.width * shape.height);
  for (float& texel : texels) texel /= 255;
  glyphs_.emplace(device_, shape, texels);
  interface_ = {{embedded::view_interface_frag}, {&*glyphs_}};
  atlas.SetTexID(&interface_);
}

void Painter::begin_frame() {
  brushes_.clear();
  sources_.clear();
  chores_.clear();
}

void Painter::collect_triangles() {
  const ImDrawData& frame = *ImGui::GetDrawData();
  size_ = frame.DisplaySize;
  vertices_.clear();
  picture_.strokes.clear();
  for (const ImDrawList* list : std::span(frame.CmdLists, frame.CmdListsCount)) {
    for (const ImDrawCmd& command : list->CmdBuffer) {
      const gpu::Rectangle clip = clipped(command.ClipRect, size_);
      if (clip.width <= 0 || clip.height <= 0 || command.ElemCount == 0) continue;
      picture_.strokes.push_back({static_cast<const gpu::Brush*>(command.TextureId), clip,
                                  static_cast<std::uint32_t>(vertices_.size()), command.ElemCount});
      for (const ImDrawIdx index :
           std::span(list->IdxBuffer.Data + command.IdxOffset, command.ElemCount)) {
        const ImDrawVert& vertex = list->VtxBuffer.Data[command.VtxOffset + index];
        vertices_.push_back({2 * vertex.pos.x / size_.x - 1, 2 * vertex.pos.y / size_.y - 1,
                             vertex.uv.x, vertex.uv.y, vertex.col});
      }
    }
  }
}

/// The sources on screen are kept alive, so a new one cannot have the address of one of them.
std::string Painter::fingerprint() const {
  std::string bytes;
  append_bytes(bytes, &size_);
  append_bytes(bytes, vertices_.data(), vertices_.size());
  for (const gpu::Stroke& stroke : picture_.strokes) {
    const gpu::Brush& brush = *stroke.brush;
    append_bytes(bytes, &stroke.clip);
    append_bytes(bytes, brush.parameters.data(), brush.parameters.size());
    append_bytes(bytes, brush.fragment.constants.data(), brush.fragment.constants.size());
  }
  for (const std::shared_ptr<const void>& source : sources_) {
    const auto address = reinterpret_cast<std::uintptr_t>(source.get());
    append_bytes(bytes, &address);
  }
  return bytes;
}

void Painter::upload_vertices() {
  const std::size_t bytes = vertices_.size() * sizeof(gpu::Vertex);
  if (!vertex_buffer_ || vertex_buffer_.bytes() < bytes)
    vertex_buffer_ = gpu::Buffer(device_, 2 * bytes, gpu::Placement::host);
  vertex_buffer_.write<gpu::Vertex>(vertices_);
  picture_.vertices = vertex_buffer_.whole();
}

Painter::Outcome Painter::show(bool damaged) {
  collect_triangles();
  std::string wanted = fingerprint();
  if (wanted == on_screen_ && !damaged && chores_.empty()) return Outcome::unchanged;

  gpu::Commands& commands = device_.commands();
  commands.finish();
  const double before = std::exchange(seconds_before_, commands.device_seconds());
  frame_seconds_ = seconds_before_ - before;
  sources_in_use_ = sources_;
  on_screen_.clear();
  upload_vertices();
  for (const auto& chore : chores_) chore();
  if (!swapchain_.show(picture_, static_cast<int>(size_.x), static_cast<int>(size_.y)))
    return Outcome::refused;
  on_screen_ = std::move(wanted);
  ++frames_painted_;
  return Outcome::shown;
}

std::string Painter::screenshot() {
  const auto width = static_cast<int>(size_.x);
  const auto height = static_cast<int>(size_.y);
  return encode_rgb_png(gpu::paint_to_host(device_, picture_, width, height), width, height);
}

}  // namespace uvsplat::viewer
