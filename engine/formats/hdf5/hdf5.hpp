#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

// The little of HDF5 that H5parm and UVH5 need. The library and the thirty that it loads would slow
// the start of every run, so it is loaded on first use; without it, that is a ResourceError.

namespace uvsplat::hdf5 {

/// It names the call that failed.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Shape = std::vector<std::size_t>;

/// A row of a table with a name and a few numbers.
struct NamedPoint {
  std::string name;
  std::vector<float> coordinates;
};

/// A box of a dataset: on each axis, so many elements from a start.
struct Slab {
  Shape start;
  Shape count;
};

/// A file, a group or a dataset.
class Node {
 public:
  /// Each dataset keeps so many bytes of unpacked chunks.
  static Node open_file(const std::filesystem::path& path, std::size_t cache_bytes = 1 << 20);
  static Node new_file_in_memory();

  /// Of a file in memory.
  std::string bytes() const;

  bool is_group() const;
  std::vector<std::string> children() const;
  std::optional<Node> child(const std::string& name) const;
  /// Empty if it is missing, or not text.
  std::string attribute(const std::string& name) const;

  // Of a dataset. Values go with the last axis fastest.
  Shape shape() const;
  bool holds_text() const;
  std::vector<double> numbers() const;
  std::vector<std::string> texts() const;
  /// T is double, float, std::uint8_t, or std::complex<float> for a compound of "r" and "i".
  template <class T>
  void read(const Slab& slab, std::vector<T>& values) const;
  /// The name of a filter that the values need and the library lacks; often empty.
  std::string missing_filter() const;
  /// Of a table with the columns "name" and `column`, which has so many numbers.
  std::vector<NamedPoint> table(const std::string& column, std::size_t length) const;

  void set_attribute(const std::string& name, const std::string& text) const;
  Node add_group(const std::string& name) const;
  Node add_numbers(const std::string& name, const Shape& shape,
                   std::span<const double> values) const;
  void add_texts(const std::string& name, std::span<const std::string> texts) const;
  /// With the columns "name", of so many bytes, and `column`.
  void add_table(const std::string& name, std::size_t name_bytes, const std::string& column,
                 std::span<const NamedPoint> rows) const;

 private:
  /// Takes over an identifier of any kind.
  explicit Node(std::int64_t id);
  std::int64_t id() const { return *id_; }

  static Node text_type(std::size_t bytes);
  static Node row_type(std::size_t name_bytes, const std::string& column, std::size_t length);
  static std::vector<std::string> read_texts(const Node& type, std::size_t count,
                                             const std::function<void(std::int64_t, void*)>& read);
  Node add_dataset(const std::string& name, const Shape& shape, std::int64_t type,
                   const void* values) const;

  std::shared_ptr<std::int64_t> id_;
};

}  // namespace uvsplat::hdf5
