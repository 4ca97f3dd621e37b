#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <set>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/formats/gains/h5parm.hpp"
#include "engine/formats/hdf5/hdf5.hpp"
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

/// How a file is to be applied.
struct SolutionUse {
  bool for_facets = false;

  std::string_view option() const {
    return for_facets ? "--apply-facet-solutions" : "--gains-tables";
  }
};

class SoltabReader {
 public:
  SoltabReader(const std::filesystem::path& path, const hdf5::Node& solset, const std::string& name,
               SolutionUse use)
      : path_(path), soltab_(*solset.child(name)), use_(use) {
    table_.name = name;
    read_type();
    const hdf5::Node values = array("val");
    const hdf5::Node weights = array("weight");
    read_layout(values);
    if (weights.shape() != shape_) reject("has weights of another shape than its values");
    if (const std::string axes = weights.attribute("AXES");
        !axes.empty() && axes != values.attribute("AXES"))
      reject("has other AXES for its weights than for its values");
    if (length_of("dir") > 1 && !use.for_facets) {
      reject(fmt::format("has {} directions, and --gains takes one", length_of("dir")),
             "use --apply-facet-solutions, or split that direction off, as with LoSoTo");
    }
    times_ = read_rising("time", table_.times_s);
    frequencies_ = read_rising("freq", table_.frequencies_hz);
    antennas_ = read_antennas();
    hands_ = read_hands();
    numbers_ = values.numbers();
    const std::vector<double> flags = weights.numbers();
    for (std::size_t i = 0; i < numbers_.size(); ++i) {
      if (!(flags[i] > 0) || !std::isfinite(numbers_[i])) numbers_[i] = NAN;
    }
  }

  /// Its type and its axes.
  const SolutionTable& layout() const { return table_; }

  /// A soltab without directions serves any, and without a name it is the first.
  SolutionTable towards(const std::optional<std::string>& direction) const {
    std::size_t start = 0;
    if (direction && length_of("dir") > 0) {
      const Names names = names_on("dir");
      const auto found = std::ranges::find(names, *direction);
      if (found == names.end()) {
        reject(fmt::format("lacks the direction '{}' of the source table, and has {}",
                           printable(*direction), listed(names)));
      }
      start = offsets_of("dir")[found - names.begin()];
    }
    SolutionTable table = table_;
    table.values.reserve(times_.size() * frequencies_.size() * antennas_.size() * hands_.size());
    for (const std::size_t time : times_) {
      for (const std::size_t frequency : frequencies_) {
        for (const std::size_t antenna : antennas_) {
          for (const std::size_t hand : hands_)
            table.values.push_back(numbers_[start + time + frequency + antenna + hand]);
        }
      }
    }
    return table;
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
             fmt::format("name the other soltabs with {}", use_.option()));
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
    } else if (both != "RR,LL" && both != "XX,YY" &&
               !(use_.for_facets && (both == "RR,RL,LR,LL" || both == "XX,XY,YX,YY"))) {
      reject(fmt::format("has the polarisations {}", listed(names)),
             use_.for_facets ? "give one, XX,YY or XX,XY,YX,YY, or the same in R and L"
                             : "give gains for RR and LL, for XX and YY, or one for both");
    }
    table_.hands = static_cast<int>(offsets.size());
    return offsets;
  }

  const std::filesystem::path& path_;
  hdf5::Node soltab_;
  SolutionUse use_;
  hdf5::Shape shape_;
  Names axes_;
  SolutionTable table_;
  /// As offsets_of() gives them, in the table's order.
  std::vector<std::size_t> times_, frequencies_, antennas_, hands_;
  std::vector<double> numbers_;
};

/// Takes its name out of `wanted`.
hdf5::Node open_solset(const std::filesystem::path& path, Names& wanted, SolutionUse use) {
  const hdf5::Node file = hdf5::Node::open_file(path);
  Names solsets = groups_in(file);
  if (const auto named = std::ranges::find_first_of(wanted, solsets); named != wanted.end()) {
    solsets = {*named};
    std::erase(wanted, solsets.front());
  }
  if (solsets.size() != 1) {
    reject_input(path,
                 fmt::format("its solsets are {}; give an H5parm with one, or name it with {}",
                             listed(solsets), use.option()));
  }
  return *file.child(solsets.front());
}

void read_soltabs(const std::filesystem::path& path, const hdf5::Node& solset, const Names& wanted,
                  SolutionUse use, const std::function<void(const SoltabReader&)>& take) {
  const Names soltabs = groups_in(solset);
  if (soltabs.empty()) reject_input(path, "has no soltab; give an H5parm with solutions");
  std::set<SolutionTable::Kind> kinds;
  for (const std::string& name : wanted.empty() ? soltabs : wanted) {
    if (std::ranges::count(soltabs, name) == 0) {
      reject_input(path, fmt::format("has no soltab '{}'; choose among {} with {}", printable(name),
                                     listed(soltabs), use.option()));
    }
    if (std::ranges::count(wanted, name) > 1) {
      reject_input(path, fmt::format("'{}' is named twice in {}; name each soltab once",
                                     printable(name), use.option()));
    }
    const SoltabReader soltab(path, solset, name, use);
    if (!kinds.insert(soltab.layout().kind).second && wanted.empty()) {
      reject_input(
          path, fmt::format("has several soltabs of one type among {}; name those to apply with {}",
                            listed(soltabs), use.option()));
    }
    take(soltab);
  }
}

/// Tables are multiplied element by element, so only amplitudes can make the crossed ones small.
void check_full_jones(const GainSolutions& solutions) {
  const std::vector<SolutionTable>& tables = solutions.tables;
  const auto is_full_amplitude = [](const SolutionTable& table) {
    return table.hands == 4 && table.kind == SolutionTable::Kind::amplitude;
  };
  if (std::ranges::count(tables, 4, &SolutionTable::hands) == 0) return;
  if (std::ranges::count(tables, 2, &SolutionTable::hands) == 0 &&
      std::ranges::any_of(tables, is_full_amplitude))
    return;
  reject_input(solutions.origin,
               "full Jones matrices need amplitudes of four polarisations, and no soltab of two; "
               "name the amplitudes and the phases of one solve");
}

std::vector<DirectedSolutions> read_directions(const std::filesystem::path& path, Names wanted) {
  constexpr SolutionUse use{true};
  const hdf5::Node solset = open_solset(path, wanted, use);
  const std::optional<hdf5::Node> sources = solset.child("source");
  std::vector<DirectedSolutions> directions;
  if (sources && !sources->is_group()) {
    for (const auto& [name, angles] : sources->table("dir", 2))
      directions.push_back({std::string(trimmed(name)), {angles[0], angles[1]}});
  }
  const auto is_placed = [](const DirectedSolutions& own) {
    return std::isfinite(own.direction.ra_rad + own.direction.dec_rad);
  };
  if (directions.empty() || !std::ranges::all_of(directions, is_placed))
    reject_input(path,
                 "has no source table that says where each direction lies; add one, as DP3 does");
  std::vector<GainSolutions> all(directions.size(), {path.string()});
  read_soltabs(path, solset, wanted, use, [&](const SoltabReader& soltab) {
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i].tables.push_back(soltab.towards(directions[i].name));
  });
  check_full_jones(all.front());
  for (std::size_t i = 0; i < all.size(); ++i)
    directions[i].solutions = std::make_shared<GainSolutions>(std::move(all[i]));
  return directions;
}

template <class Read>
auto read_hdf5(const std::filesystem::path& path, const Read& read) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored) || leading_bytes(path, 4) != "\x89HDF")
    reject_input(path,
                 "is not an HDF5 file; give an H5parm, such as the NAME-gains.h5 of --selfcal");
  try {
    return read();
  } catch (const hdf5::Failure& failure) {
    reject_input(
        path, fmt::format("is cut short, damaged or open for writing ({}); copy or write it again",
                          failure.what()));
  }
}

}  // namespace

GainSolutions read_h5parm(const std::filesystem::path& path,
                          const std::vector<std::string>& names) {
  return read_hdf5(path, [&] {
    Names wanted = names;
    const hdf5::Node solset = open_solset(path, wanted, {});
    GainSolutions solutions{path.string()};
    read_soltabs(path, solset, wanted, {}, [&](const SoltabReader& soltab) {
      solutions.tables.push_back(soltab.towards({}));
    });
    return solutions;
  });
}

std::vector<DirectedSolutions> read_h5parm_directions(const std::filesystem::path& path,
                                                      const std::vector<std::string>& names) {
  return read_hdf5(path, [&] { return read_directions(path, names); });
}

std::shared_ptr<const GainSolutions> load_gains(const GainSelection& selection) {
  if (selection.solved || selection.file.empty()) return selection.solved;
  return std::make_shared<GainSolutions>(read_h5parm(selection.file, selection.tables));
}

}  // namespace uvsplat
