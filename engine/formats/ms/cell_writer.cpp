#include "engine/formats/ms/cell_writer.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <casacore/casa/Arrays/Slicer.h>
#include <casacore/tables/Tables/ArrayColumn.h>

#include "engine/formats/datasets/conventions.hpp"

namespace uvsplat {
namespace {

using casacore::IPosition;

constexpr std::size_t batch_values = std::size_t{1} << 18;

/// Puts one row's new values into its old ones.
void merge_row(const ModelCells& cells, const Complex* fresh, Complex* row,
               std::vector<Complex>& old) {
  const std::size_t count = cells.correlations;
  for (std::size_t start = 0; start < cells.wanted.size(); start += count) {
    if (!cells.kept.empty()) old.assign(row + start, row + start + count);
    for (std::size_t i = 0; i < count; ++i) {
      if (cells.wanted[start + i] == 0) continue;
      Complex value = fresh[start + i];
      for (std::size_t j = 0; j < old.size(); ++j) {
        const float share = cells.kept[i * count + j];
        if (share != 0) value += share * old[j];
      }
      // What was not a number cannot be kept.
      const bool lost = !old.empty() && !std::isfinite(value.real() + value.imag());
      row[start + i] = lost ? fresh[start + i] : value;
    }
  }
}

bool merges(const ModelCells& cells) {
  return !cells.kept.empty() || std::ranges::count(cells.wanted, 0) > 0;
}

/// `values` are the rows at `indices`. They hold the old model if the cells merge with it.
void update(const ModelCells& cells, std::span<const std::size_t> indices,
            std::span<Complex> values) {
  const std::size_t width = cells.wanted.size();
  const bool merging = merges(cells);
  std::vector<Complex> old;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const Complex* fresh = &cells.value[indices[i] * width];
    if (merging) {
      merge_row(cells, fresh, &values[i * width], old);
    } else {
      std::copy_n(fresh, width, &values[i * width]);
    }
  }
}

/// Converting there and back is not exact, so channels that get nothing new are put back.
void restore_unwanted_channels(const ModelCells& cells, std::span<const Complex> old,
                               std::span<Complex> values) {
  const std::size_t count = cells.correlations;
  for (std::size_t start = 0; start < old.size(); start += count) {
    const auto wanted = std::span(cells.wanted).subspan(start % cells.wanted.size(), count);
    if (std::ranges::count(wanted, 1) == 0) std::copy_n(&old[start], count, &values[start]);
  }
}

}  // namespace

CellWriter::CellWriter(Input& input, const SetParts& parts,
                       const std::vector<std::unique_ptr<WriteLock>>& locks,
                       std::vector<CellStrategy> strategies)
    : input_(input),
      parts_(parts),
      locks_(locks),
      strategies_(std::move(strategies)),
      updates_(locks.size()) {}

void CellWriter::write(const ModelCells& cells) {
  struct Batch {
    std::vector<std::uint64_t> rows;   ///< Of the part.
    std::vector<std::size_t> indices;  ///< Among the cells.
  };
  const std::size_t step = std::max<std::size_t>(batch_values / cells.wanted.size(), 1);
  for (std::size_t first = 0; first < cells.rows.size(); first += step) {
    std::map<std::size_t, Batch> batches;
    for (std::size_t i = first; i < std::min(first + step, cells.rows.size()); ++i) {
      const SetParts::Place place = parts_.locate(cells.rows[i]);
      Batch& batch = batches[place.part];
      batch.rows.push_back(place.row);
      batch.indices.push_back(i);
    }
    for (const auto& entry : batches) {
      const std::size_t part = entry.first;
      if (!updates_[part])
        updates_[part] = std::make_unique<CellUpdate>(*locks_[part], strategies_[part]);
      updates_[part]->change([&](casacore::Table& table) {
        write_batch(table, entry.second.rows, cells, entry.second.indices);
      });
    }
  }
}

void CellWriter::write_batch(casacore::Table& table, std::span<const std::uint64_t> rows,
                             const ModelCells& cells, std::span<const std::size_t> indices) {
  casacore::ArrayColumn<casacore::Complex> model(table, parts_.column());
  const casacore::RefRows references = refer_to(rows);
  const IPosition part{cells.correlations, cells.channels.size()};
  const casacore::Slicer slicer(IPosition{0, cells.channels.begin}, part);
  batch_.resize(IPosition{part[0], part[1], std::ssize(rows)});
  const std::span<Complex> values(batch_.data(), batch_.size());
  if (merges(cells)) model.getColumnCells(references, slicer, batch_);
  update_stored(cells, indices, values);
  if (model.shape(rows.front()).isEqual(part)) {
    model.putColumnCells(references, batch_);
  } else {
    model.putColumnCells(references, slicer, batch_);
  }
}

void CellWriter::update_stored(const ModelCells& cells, std::span<const std::size_t> indices,
                               std::span<Complex> values) {
  Conventions& conventions = input_.dataset().conventions();
  if (!conventions.changes_values()) return update(cells, indices, values);
  std::vector<std::uint64_t> rows(indices.size());
  std::ranges::transform(indices, rows.begin(), [&](std::size_t i) { return cells.rows[i]; });
  RowBlock first;
  input_.dataset().read_rows(rows.front(), 1, first);
  const std::vector<std::string>& labels = input_.setups().at(first.setup.front()).correlations;
  std::vector<Complex> old;
  if (merges(cells)) {
    old.assign(values.begin(), values.end());
    conventions.to_ideal(labels, rows, values);
  }
  update(cells, indices, values);
  conventions.to_stored(labels, rows, values);
  restore_unwanted_channels(cells, old, values);
}

void CellWriter::commit() {
  for (std::unique_ptr<CellUpdate>& update : updates_) {
    if (update) update->commit();
    update.reset();
  }
}

}  // namespace uvsplat
