#include "engine/raster/opengl/programs.hpp"

#include <array>
#include <cstring>
#include <string>

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat::gl {
namespace {

std::string specialise(std::string_view source, const Constants& constants) {
  const std::size_t after_version = source.find('\n') + 1;
  std::string text(source.substr(0, after_version));
  for (std::size_t i = 0; i < constants.size(); ++i)
    text += fmt::format("#define CONSTANT_{} {}\n", i, constants[i]);
  return text.append(source.substr(after_version));
}

template <class Query, class LogQuery>
void require_success(GLuint name, GLenum status, Query query, LogQuery query_log) {
  GLint succeeded = 0;
  query(name, status, &succeeded);
  if (succeeded == GL_TRUE) return;
  std::array<char, 2000> log{};
  query_log(name, log.size(), nullptr, log.data());
  throw ResourceError(
      fmt::format("the OpenGL driver rejects a shader ({}); choose another --gridder", log.data()));
}

void attach(const Object& program, GLenum stage, const std::string& source) {
  const Object shader(glCreateShader(stage), [](GLuint unused) { glDeleteShader(unused); });
  const char* text = source.c_str();
  glShaderSource(shader.name(), 1, &text, nullptr);
  glCompileShader(shader.name());
  require_success(shader.name(), GL_COMPILE_STATUS, glGetShaderiv, glGetShaderInfoLog);
  glAttachShader(program.name(), shader.name());
}

Object link(std::string_view first, std::string_view fragment, const Constants& constants) {
  Object program(glCreateProgram(), [](GLuint unused) { glDeleteProgram(unused); });
  attach(program, fragment.empty() ? GL_COMPUTE_SHADER : GL_VERTEX_SHADER,
         specialise(first, constants));
  if (!fragment.empty()) attach(program, GL_FRAGMENT_SHADER, specialise(fragment, constants));
  glLinkProgram(program.name());
  require_success(program.name(), GL_LINK_STATUS, glGetProgramiv, glGetProgramInfoLog);
  return program;
}

}  // namespace

void Programs::use(std::string_view first, std::string_view fragment, const Constants& constants,
                   std::span<const std::byte> parameters) {
  const std::tuple key{first.data(), fragment.data(), constants};
  auto found = linked_.find(key);
  if (found == linked_.end()) found = linked_.emplace(key, link(first, fragment, constants)).first;
  glUseProgram(found->second.name());

  // New storage each time, so that the driver need not wait for the last command to read the old.
  std::array<std::byte, range_alignment> block{};
  std::memcpy(block.data(), parameters.data(), parameters.size());
  glNamedBufferData(parameters_.name(), block.size(), block.data(), GL_STREAM_DRAW);
  glBindBufferBase(GL_UNIFORM_BUFFER, 0, parameters_.name());
}

}  // namespace uvsplat::gl
