#include "engine/formats/ms/set_parts.hpp"

#include <algorithm>
#include <utility>

#include <casacore/tables/Tables/TableError.h>

#include "engine/formats/ms/open_table.hpp"

namespace uvsplat {

namespace fs = std::filesystem;

SetParts::SetParts(const fs::path& set, std::string column)
    : column_(std::move(column)), root_(add(set)) {}

SetParts::Node SetParts::add(const fs::path& table) {
  const fs::path path = fs::canonical(table);
  std::optional<TableView> view = read_table_view(path);
  if (!view) {
    const casacore::Table plain = open_table(path);
    const fs::path source = forwarded_to(plain, column_);
    if (source.empty()) {
      const std::size_t index = std::ranges::find(paths_, path) - paths_.begin();
      if (index == paths_.size()) paths_.push_back(path);
      return {.index = index, .rows = plain.nrow()};
    }
    view = TableView{.parts = {source}};
  }
  Node node{.is_view = true};
  for (const fs::path& part : view->parts) {
    Node& child = node.children.emplace_back(add(part));
    child.first_row = node.rows;
    node.rows += child.rows;
  }
  if (view->is_reference) {
    if (std::ranges::any_of(view->rows, [&](std::uint64_t row) { return row >= node.rows; }))
      throw casacore::TableError("it refers to rows that are not there");
    node.rows = view->rows.size();
  }
  node.index = std::ranges::find(views_, path, &View::path) - views_.begin();
  if (node.index == views_.size()) views_.push_back({path, std::move(*view)});
  return node;
}

SetParts::Place SetParts::locate(std::uint64_t row) const {
  const Node* node = &root_;
  while (node->is_view) {
    const TableView& view = views_[node->index].layout;
    if (view.is_reference) row = view.rows[row];
    node = &*std::prev(std::ranges::upper_bound(node->children, row, {}, &Node::first_row));
    row -= node->first_row;
  }
  return {node->index, row};
}

}  // namespace uvsplat
