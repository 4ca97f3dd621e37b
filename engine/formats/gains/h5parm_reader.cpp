#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/formats/gains/h5parm.hpp"
#include "engine/formats/gains/hdf5.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

using Names = std::vector<std::string>;

/// In the order of SolutionTable::Kind.
constexpr std::array<std::string_view, 4> soltab_types{"amplitude", "phase", "tec", "clock"};
constexpr std::array<std::string_view, 5> soltab_axes{"time", "freq", "ant", "dir", "pol"};

std::string listed(const Names& names) {
  return names.empty() ? "none" : printable(fmt::format("{}", fmt::join(names, ", ")));
}

Names groups_in(const hdf5::Node& parent) {
  Names names = parent.children();
  std::erase_if(names, [&](const std::string& name) { return !parent.child(name)->is_group(); });
  return names;
}

class SoltabReader {
 public:
  SoltabReader(const std::filesystem::path& path, const hdf5::Node& solset, const std::string& name)
      : path_(path), soltab_(*solset.child(name)) {
    table_.name = name;
  }

  SolutionTable read() {
    read_type();
    const hdf5::Node values = array("val");
    const hdf5::Node weights = array("weight");
    read_layout(values);
    if (weights.shape() != shape_) reject("has weights of another shape than its values");
    if (const std::string axes = weights.attribute("AXES");
        !axes.empty() && axes != values.attribute("AXES"))
      reject("has other AXES for its weights than for its values");
    if (length_of("dir") > 1) {
      reject(fmt::format("has {} directions, and --gains takes one", length_of("dir")),
             "split that direction off, as with LoSoTo");
    }
    const std::vector<std::size_t> times = read_rising("time", table_.times_s);
    const std::vector<std::size_t> frequencies = read_rising("freq", table_.frequencies_hz);
    const std::vector<std::size_t> antennas = read_antennas();
    const std::vector<std::size_t> hands = read_hands();
    const std::vector<double> numbers = values.numbers();
    const std::vector<double> flags = weights.numbers();
    table_.values.reserve(numbers.size());
    for (const std::size_t time : times) {
      for (const std::size_t frequency : frequencies) {
        for (const std::size_t antenna : antennas) {
          for (const std::size_t hand : hands) {
            const std::size_t at = time + frequency + antenna + hand;
            table_.values.push_back(flags[at] > 0 && std::isfinite(numbers[at]) ? numbers[at]
                                                                                : NAN);
          }
        }
      }
    }
    return std::move(table_);
  }

 private:
  [[noreturn]] void reject(std::string_view problem,
                           std::string_view cure = "mend the file, or write it again") const {
    reject_input(path_, fmt::format("{} {}; {}", printable(table_.name), problem, cure));
  }

  hdf5::Node array(const std::string& name) const {
    const std::optional<hdf5::Node> found = soltab_.child(name);
    if (!found || found->is_group()) reject(fmt::format("has no array '{}'", name));
    return *found;
  }

  void read_type() {
    const std::string type = lower_case(soltab_.attribute("TITLE"));
    const auto* known = std::ranges::find(
        soltab_types, type == "scalarphase" || type == "scalaramplitude" ? type.substr(6) : type);
    if (known == soltab_types.end()) {
      reject(fmt::format("is of the type '{}', which is not one of {}", printable(type),
                         fmt::join(soltab_types, ", ")),
             "name the other soltabs with --gains-tables");
    }
    table_.kind = static_cast<SolutionTable::Kind>(known - soltab_types.begin());
  }

  void read_layout(const hdf5::Node& values) {
    shape_ = values.shape();
    axes_ = split_words(lower_case(values.attribute("AXES")), ", ");
    if (axes_.size() != shape_.size())
      reject(
          fmt::format("has values with {} axes, and AXES names {}", shape_.size(), listed(axes_)));
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (std::ranges::count(soltab_axes, axes_[i]) == 0 ||
          std::ranges::count(axes_, axes_[i]) > 1) {
        reject(fmt::format("has the axes {}, where each of {} may come once", listed(axes_),
                           fmt::join(soltab_axes, ", ")));
      }
      if (const hdf5::Shape own = array(axes_[i]).shape();
          own != hdf5::Shape{shape_[i]} || shape_[i] == 0) {
        reject(fmt::format("has {} values along the axis '{}' of its AXES, and {} in that array",
                           shape_[i], axes_[i], fmt::join(own, " x ")));
      }
    }
    if (length_of("ant") == 0) reject("has no axis 'ant'");
  }

  /// Zero for an axis that is not there.
  std::size_t length_of(std::string_view axis) const {
    const auto found = std::ranges::find(axes_, axis);
    return found == axes_.end() ? 0 : shape_[found - axes_.begin()];
  }

  /// Where each step along an axis lies among the values. One that is not there has one step.
  std::vector<std::size_t> offsets_of(std::string_view axis) const {
    std::vector<std::size_t> offsets(std::max<std::size_t>(length_of(axis), 1));
    std::size_t stride = 1;
    for (std::size_t i = axes_.size(); i-- > 0 && axes_[i] != axis;) stride *= shape_[i];
    for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = i * stride;
    return offsets;
  }

  std::vector<std::size_t> read_rising(const std::string& axis, std::vector<double>& rising) const {
    std::vector<std::size_t> offsets = offsets_of(axis);
    if (length_of(axis) == 0) return offsets;
    if (array(axis).holds_text())
      reject(fmt::format("has names on its axis '{}', in place of numbers", axis));
    std::map<double, std::size_t> sorted;
    for (std::size_t i = 0; const double place : array(axis).numbers()) {
      if (!std::isfinite(place) || !sorted.emplace(place, offsets[i++]).second)
        reject(fmt::format("has {:.12g} twice on its axis '{}', or it is no number", place, axis));
    }
    for (std::size_t i = 0; const auto& [place, offset] : sorted) {
      rising.push_back(place);
      offsets[i++] = offset;
    }
    return offsets;
  }

  Names names_on(const std::string& axis) const {
    if (!array(axis).holds_text())
      reject(fmt::format("has numbers on its axis '{}', in place of names", axis));
    Names names = array(axis).texts();
    for (std::string& name : names) name = std::string(trimmed(name));
    return names;
  }

  std::vector<std::size_t> read_antennas() {
    table_.antennas = names_on("ant");
    std::set<std::string> seen;
    for (const std::string& name : table_.antennas) {
      if (!seen.insert(name).second)
        reject(fmt::format("has the antenna '{}' twice", printable(name)));
    }
    return offsets_of("ant");
  }

  std::vector<std::size_t> read_hands() {
    std::vector<std::size_t> offsets = offsets_of("pol");
    if (offsets.size() == 1) return offsets;
    const Names names = names_on("pol");
    const std::string both = upper_case(fmt::format("{}", fmt::join(names, ",")));
    if (both == "LL,RR" || both == "YY,XX") {
      std::ranges::reverse(offsets);
    } else if (both != "RR,LL" && both != "XX,YY") {
      reject(fmt::format("has the polarisations {}", listed(names)),
             "give gains for RR and LL, for XX and YY, or one for both");
    }
    table_.hands = 2;
    return offsets;
  }

  const std::filesystem::path& path_;
  hdf5::Node soltab_;
  hdf5::Shape shape_;
  Names axes_;
  SolutionTable table_;
};

GainSolutions read_solset(const std::filesystem::path& path, Names wanted) {
  const hdf5::Node file = hdf5::Node::open_file(path);
  Names solsets = groups_in(file);
  if (const auto named = std::ranges::find_first_of(wanted, solsets); named != wanted.end()) {
    solsets = {*named};
    std::erase(wanted, solsets.front());
  }
  if (solsets.size() != 1) {
    reject_input(
        path,
        fmt::format("its solsets are {}; give an H5parm with one, or name it with --gains-tables",
                    listed(solsets)));
  }
  const hdf5::Node solset = *file.child(solsets.front());
  const Names soltabs = groups_in(solset);
  if (soltabs.empty()) reject_input(path, "has no soltab; give an H5parm with solutions");
  GainSolutions solutions{path.string()};
  for (const std::string& name : wanted.empty() ? soltabs : wanted) {
    if (std::ranges::count(soltabs, name) == 0 || std::ranges::count(wanted, name) > 1) {
      reject_input(path,
                   fmt::format("cannot give '{}'; name each of {} at most once in --gains-tables",
                               printable(name), listed(soltabs)));
    }
    SolutionTable table = SoltabReader(path, solset, name).read();
    if (wanted.empty() &&
        std::ranges::count(solutions.tables, table.kind, &SolutionTable::kind) > 0) {
      reject_input(
          path,
          fmt::format(
              "has several soltabs of one type among {}; name those to apply with --gains-tables",
              listed(soltabs)));
    }
    solutions.tables.push_back(std::move(table));
  }
  return solutions;
}

}  // namespace

GainSolutions read_h5parm(const std::filesystem::path& path,
                          const std::vector<std::string>& names) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored) || leading_bytes(path, 4) != "\x89HDF")
    reject_input(path,
                 "is not an HDF5 file; give an H5parm, such as the NAME-gains.h5 of --selfcal");
  try {
    return read_solset(path, names);
  } catch (const hdf5::Failure& failure) {
    reject_input(
        path, fmt::format("is cut short, damaged or open for writing ({}); copy or write it again",
                          failure.what()));
  }
}

std::shared_ptr<const GainSolutions> load_gains(const GainSelection& selection) {
  if (selection.solved || selection.file.empty()) return selection.solved;
  return std::make_shared<GainSolutions>(read_h5parm(selection.file, selection.tables));
}

}  // namespace uvsplat
