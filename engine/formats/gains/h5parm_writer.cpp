#include "engine/core/frames.hpp"
#include "engine/formats/gains/h5parm.hpp"
#include "engine/formats/hdf5/hdf5.hpp"
#include "engine/formats/output_file.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t antenna_name_bytes = 16;
constexpr std::size_t source_name_bytes = 128;
constexpr const char* direction_name = "[Dir00]";

void add_soltab(const hdf5::Node& solset, const SolutionTable& table, bool circular_feeds) {
  using Texts = std::vector<std::string>;
  const hdf5::Node soltab = solset.add_group(table.name);
  soltab.set_attribute("TITLE",
                       table.kind == SolutionTable::Kind::amplitude ? "amplitude" : "phase");
  soltab.add_numbers("time", {table.times_s.size()}, table.times_s);
  soltab.add_numbers("freq", {table.frequencies_hz.size()}, table.frequencies_hz);
  soltab.add_texts("ant", table.antennas);
  soltab.add_texts("dir", Texts{direction_name});
  soltab.add_texts("pol", circular_feeds ? Texts{"RR", "LL"} : Texts{"XX", "YY"});
  std::vector<double> weights = table.values;
  for (double& weight : weights) weight = std::isnan(weight) ? 0 : 1;
  const hdf5::Shape shape{table.times_s.size(), table.frequencies_hz.size(), table.antennas.size(),
                          1, 2};
  soltab.add_numbers("val", shape, table.values).set_attribute("AXES", "time,freq,ant,dir,pol");
  soltab.add_numbers("weight", shape, weights).set_attribute("AXES", "time,freq,ant,dir,pol");
}

}  // namespace

void write_h5parm(const std::filesystem::path& path, const GainSolutions& solutions,
                  const H5parmLabels& labels) {
  const hdf5::Node file = hdf5::Node::new_file_in_memory();
  const hdf5::Node solset = file.add_group("sol000");
  solset.set_attribute("h5parm_version", "1.0");
  std::vector<hdf5::NamedPoint> antennas;
  antennas.reserve(labels.antennas.size());
  for (const Station& antenna : labels.antennas)
    antennas.push_back({antenna.name, {antenna.position_m.begin(), antenna.position_m.end()}});
  solset.add_table("antenna", antenna_name_bytes, "position", antennas);
  const SkyDirection at = in_j2000(labels.direction);
  const hdf5::NamedPoint source{direction_name,
                                {static_cast<float>(at.ra_rad), static_cast<float>(at.dec_rad)}};
  solset.add_table("source", source_name_bytes, "dir", {&source, 1});
  for (const SolutionTable& table : solutions.tables)
    add_soltab(solset, table, labels.circular_feeds);
  write_text_file(path, file.bytes());
}

}  // namespace uvsplat
