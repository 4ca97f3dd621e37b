#include "engine/raster/opengl/objects.hpp"

#include "engine/core/error.hpp"
#include "engine/raster/opengl/context.hpp"

namespace uvsplat::gl {
namespace {

Object make_buffer() {
  GLuint name = 0;
  glCreateBuffers(1, &name);
  return {name, [](GLuint unused) { glDeleteBuffers(1, &unused); }};
}

Object make_texture(GLenum target) {
  GLuint name = 0;
  glCreateTextures(target, 1, &name);
  return {name, [](GLuint unused) { glDeleteTextures(1, &unused); }};
}

void set_sampling(const Object& texture, GLint filter) {
  glTextureParameteri(texture.name(), GL_TEXTURE_MIN_FILTER, filter);
  glTextureParameteri(texture.name(), GL_TEXTURE_MAG_FILTER, filter);
  glTextureParameteri(texture.name(), GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTextureParameteri(texture.name(), GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
}

void while_mapped(const BufferRange& range, GLbitfield access,
                  const std::function<void(std::byte*)>& use) {
  void* memory = glMapNamedBufferRange(range.buffer, range.offset, range.bytes, access);
  if (memory == nullptr) {
    check_errors();
    throw ResourceError("OpenGL cannot map a buffer; choose another --gridder");
  }
  const Object mapping(range.buffer, [](GLuint buffer) { glUnmapNamedBuffer(buffer); });
  use(static_cast<std::byte*>(memory));
}

}  // namespace

void BufferRange::clear() const {
  glClearNamedBufferSubData(buffer, GL_R32UI, offset, bytes, GL_RED_INTEGER, GL_UNSIGNED_INT,
                            nullptr);
}

void BufferRange::bind_as_storage(GLuint binding) const {
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, binding, buffer, offset, bytes);
}

void BufferRange::write(const std::function<void(std::byte*)>& use) const {
  while_mapped(*this, GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_RANGE_BIT, use);
}

void BufferRange::read(const std::function<void(const std::byte*)>& use) const {
  while_mapped(*this, GL_MAP_READ_BIT, use);
}

Buffer::Buffer(std::size_t bytes) : Object(make_buffer()), bytes_(bytes) {
  // This usage keeps it in the device's memory, where flags for mapping might not.
  glNamedBufferData(name(), bytes, nullptr, GL_DYNAMIC_COPY);
  check_errors();
}

TexelView::TexelView(GLenum format) : Object(make_texture(GL_TEXTURE_BUFFER)), format_(format) {}

void TexelView::bind(GLuint unit, const BufferRange& range) const {
  glTextureBufferRange(name(), format_, range.buffer, range.offset, range.bytes);
  glBindTextureUnit(unit, name());
}

Object make_table(int width, int layers, std::span<const float> texels, bool filtered) {
  Object table = make_texture(GL_TEXTURE_1D_ARRAY);
  glTextureStorage2D(table.name(), 1, GL_RGBA32F, width, layers);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
  glTextureSubImage2D(table.name(), 0, 0, 0, width, layers, GL_RGBA, GL_FLOAT, texels.data());
  set_sampling(table, filtered ? GL_LINEAR : GL_NEAREST);
  check_errors();
  return table;
}

Object make_canvas(int side, int layers) {
  Object canvas = make_texture(GL_TEXTURE_2D_ARRAY);
  glTextureStorage3D(canvas.name(), 1, GL_RGBA32F, side, side, layers);
  // The degridder reads texels that it gives no weight, and they must not be NaN.
  glClearTexImage(canvas.name(), 0, GL_RGBA, GL_FLOAT, nullptr);
  set_sampling(canvas, GL_NEAREST);
  check_errors();
  return canvas;
}

Object make_framebuffer(const Object& canvas, int layers) {
  GLuint name = 0;
  glCreateFramebuffers(1, &name);
  Object framebuffer(name, [](GLuint unused) { glDeleteFramebuffers(1, &unused); });
  std::vector<GLenum> attachments;
  for (int layer = 0; layer < layers; ++layer) {
    attachments.push_back(GL_COLOR_ATTACHMENT0 + layer);
    glNamedFramebufferTextureLayer(name, attachments.back(), canvas.name(), 0, layer);
  }
  glNamedFramebufferDrawBuffers(name, layers, attachments.data());
  if (glCheckNamedFramebufferStatus(name, GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
    throw ResourceError(
        "OpenGL cannot draw into 32-bit float attachments; choose another --gridder");
  return framebuffer;
}

Object make_point_layout() {
  GLuint name = 0;
  glCreateVertexArrays(1, &name);
  glEnableVertexArrayAttrib(name, 0);
  glVertexArrayAttribIFormat(name, 0, 4, GL_UNSIGNED_INT, 0);
  return {name, [](GLuint unused) { glDeleteVertexArrays(1, &unused); }};
}

void Stopwatch::stamp() {
  GLuint name = 0;
  glCreateQueries(GL_TIMESTAMP, 1, &name);
  stamps_.emplace_back(name, [](GLuint unused) { glDeleteQueries(1, &unused); });
  glQueryCounter(name, GL_TIMESTAMP);
}

double Stopwatch::take_seconds() {
  const auto nanoseconds = [](const Object& stamp) {
    GLint64 time = 0;
    glGetQueryObjecti64v(stamp.name(), GL_QUERY_RESULT, &time);
    return time;
  };
  GLint64 total = 0;
  for (std::size_t i = 0; i + 1 < stamps_.size(); i += 2)
    total += nanoseconds(stamps_[i + 1]) - nanoseconds(stamps_[i]);
  stamps_.clear();
  return 1e-9 * static_cast<double>(total);
}

}  // namespace uvsplat::gl
