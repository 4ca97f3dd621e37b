#include "engine/formats/datasets/dataset.hpp"

#include <functional>
#include <string_view>
#include <system_error>

#include "engine/formats/datasets/conventions.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Dataset> open_directory(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path / "table.dat", error)) return open_measurement_set(path);
  if (error) reject_input(path, "cannot be read (" + error.message() + "); check the permissions");
  if (fs::exists(path / "visdata", error)) {
    reject_input(path, "is a MIRIAD data set; export it as UVFITS with MIRIAD's fits op=uvout");
  }
  if (fs::exists(path / "sch_read", error)) {
    reject_input(
        path,
        "is the SMA's MIR format; convert it with pyuvdata: UVData.from_file(IN).write_uvh5(OUT)");
  }
  if (fs::exists(path / "ASDM.xml", error)) {
    reject_input(path, "is an ASDM; convert it to a Measurement Set with CASA's importasdm");
  }
  reject_input(path,
               "is a directory with no table.dat, so not a Measurement Set; name the set's own "
               "folder, or copy it again if it is incomplete");
}

[[noreturn]] void reject_other_file(const fs::path& path, std::string_view start) {
  constexpr std::size_t tar_mark_offset = 257;
  if (start.empty()) reject_input(path, "the file is empty; copy or download it again");
  if (start.size() > tar_mark_offset && start.substr(tar_mark_offset).starts_with("ustar")) {
    reject_input(path, "is a tar archive; unpack it with tar -xf, and name the data set inside");
  }
  if (start.starts_with("PK\x03\x04") || start.starts_with("BZh") ||
      start.starts_with("\xFD\x37zXZ")) {
    reject_input(path, "is compressed with zip, bzip2 or xz; unpack it first");
  }
  if (start.starts_with("\xBE\xBE\xBE\xBE")) {
    reject_input(path, "is one file of a casacore table; name the Measurement Set's folder");
  }
  reject_input(path,
               "is neither a Measurement Set nor a UVFITS, FITS-IDI or UVH5 file; check the name, "
               "or convert the data to one of these");
}

}  // namespace

CellRequest::CellRequest(const Setup& setup)
    : cell_channels(static_cast<int>(setup.channels.size())),
      cell_correlations(static_cast<int>(setup.correlations.size())),
      labels(setup.correlations),
      channels{0, cell_channels},
      needed_correlations(cell_correlations) {}

void CellRequest::prepare(VisBlock& block, std::span<const std::uint64_t> rows,
                          int correlations) const {
  block.source_row.assign(rows.begin(), rows.end());
  block.correlations.assign(labels.begin(), labels.begin() + correlations);
  block.resize(rows.size(), channels.size());
}

void RowBlock::resize(std::size_t rows) {
  field.resize(rows);
  setup.resize(rows);
  antenna1.resize(rows);
  antenna2.resize(rows);
  time_s.resize(rows);
  flagged.resize(rows);
}

Dataset::Dataset() = default;
Dataset::~Dataset() = default;

BlockStage Dataset::corrections(CellRequest& request) {
  BlockStage conversion = conventions().stage(request.labels);
  if (!conversion.empty()) request.needed_correlations = request.cell_correlations;
  if (!request.subtract_model) return conversion;
  // The model is stored as the data are, so it goes first.
  const BlockStage subtraction = std::bind_front(&Dataset::subtract_model, this, request);
  return subtraction.then(conversion);
}

Conventions& Dataset::conventions() {
  if (!conventions_) conventions_ = std::make_unique<Conventions>(*this);
  return *conventions_;
}

std::unique_ptr<Dataset> open_dataset(const fs::path& path, bool salvage) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return open_directory(path);
  const std::string start = leading_bytes(path, 512);
  if (start.starts_with("\x89HDF")) return open_uvh5(path);
  if (!start.starts_with("SIMPLE")) reject_other_file(path, start);
  return open_uvfits(path, salvage);
}

}  // namespace uvsplat
