#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace uvsplat {

/// A library that only some runs need, so that the program starts without it. It stays loaded.
class SharedLibrary {
 public:
  /// Throws a ResourceError that reads "NEED (what the loader says); CURE".
  SharedLibrary(const std::string& file, std::string_view need, std::string_view cure);

  /// With `global`, the plug-ins that it loads can see its symbols.
  static std::optional<SharedLibrary> try_load(const std::string& file, bool global = false);

  /// Null if neither it nor its dependencies have the symbol.
  void* find(const char* name) const;
  /// Throws ResourceError instead.
  void* symbol(const char* name) const;

 private:
  SharedLibrary(std::string file, void* handle);

  std::string file_;
  void* handle_;
};

template <class Signature>
struct LazyFunction;

/// Stands for a C function of a library that is loaded by the first call.
template <class Result, class... Arguments>
struct LazyFunction<Result(Arguments...)> {
  const SharedLibrary& (*library)();
  const char* name;

  Result operator()(Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(library().symbol(name))(arguments...);
  }
};

}  // namespace uvsplat

/// Inside a namespace, hides the declared function of this name behind a LazyFunction.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define UVSPLAT_LAZY(library, name)                      \
  inline constexpr LazyFunction<decltype(::name)> name { \
    library, #name                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
