#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/formats/ms/table_view.hpp"

namespace uvsplat {

/// The plain tables that store a Measurement Set's model column, or would: the set itself, or what
/// it refers to, forwards to or joins. It holds no file open, and throws casacore's exceptions.
class SetParts {
 public:
  struct Place {
    std::size_t part = 0;
    std::uint64_t row = 0;
  };
  struct View {
    std::filesystem::path path;
    TableView layout;
  };

  SetParts(const std::filesystem::path& set, std::string column);

  const std::string& column() const { return column_; }
  /// Canonical, and each once.
  const std::vector<std::filesystem::path>& paths() const { return paths_; }
  /// The references and concatenations between the set and its parts, each once.
  const std::vector<View>& views() const { return views_; }
  Place locate(std::uint64_t row) const;

 private:
  struct Node {
    bool is_view = false;
    std::size_t index = 0;  ///< Among the views or the parts.
    std::uint64_t rows = 0;
    std::vector<Node> children;
    std::uint64_t first_row = 0;  ///< In the concatenation that holds it.
  };

  Node add(const std::filesystem::path& table);

  std::string column_;
  std::vector<std::filesystem::path> paths_;
  std::vector<View> views_;
  Node root_;
};

}  // namespace uvsplat
