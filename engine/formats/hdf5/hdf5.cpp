#include "engine/formats/hdf5/hdf5.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>
#include <mutex>
#include <utility>

#include <fmt/core.h>
#include <hdf5.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/shared_library.hpp"
#include "engine/formats/hdf5/lzf.hpp"

namespace uvsplat::hdf5 {
namespace {

// The header's own macros for these call the library.
constexpr unsigned read_only = 0;
constexpr unsigned truncating = 2;

const SharedLibrary& library() {
  static const SharedLibrary hdf5(UVSPLAT_HDF5_LIBRARY, "gains files and UVH5 need HDF5",
                                  "install that library");
  return hdf5;
}

// NOLINTBEGIN(readability-identifier-naming)
UVSPLAT_LAZY(library, H5allocate_memory);
UVSPLAT_LAZY(library, H5Eset_auto2);
UVSPLAT_LAZY(library, H5free_memory);
UVSPLAT_LAZY(library, H5Idec_ref);
UVSPLAT_LAZY(library, H5open);
UVSPLAT_LAZY(library, H5Zfilter_avail);
UVSPLAT_LAZY(library, H5Zregister);
// NOLINTEND(readability-identifier-naming)

/// h5py brings this filter with it, so the library does not have it. It gives 0 on failure.
std::size_t lzf_filter(unsigned flags, std::size_t /*settings*/, const unsigned* /*setting*/,
                       std::size_t bytes, std::size_t* capacity, void** buffer) try {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  const std::string plain = unpack_lzf({static_cast<const char*>(*buffer), bytes}).value_or("");
  void* copy = plain.empty() ? nullptr : H5allocate_memory(plain.size(), false);
  if (copy == nullptr) return 0;
  std::memcpy(copy, plain.data(), plain.size());
  H5free_memory(std::exchange(*buffer, copy));
  return *capacity = plain.size();
} catch (const std::bad_alloc&) {
  return 0;
}

/// Some builds of the library serve one thread at a time, and others print errors for each thread.
std::unique_lock<std::mutex> enter() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  [[maybe_unused]] static const herr_t started = [] {
    constexpr H5Z_filter_t lzf = 32000;
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf, 0, 1, "lzf", nullptr, nullptr, lzf_filter};
    H5open();
    // In a process that has h5py, its own filter is there, and can also compress.
    return H5Zfilter_avail(lzf) > 0 ? 0 : H5Zregister(&filter);
  }();
  [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

hid_t constant(const char* name) {
  const auto lock = enter();
  return *static_cast<hid_t*>(library().symbol(name));
}

template <class Function, class... Arguments>
auto checked(const char* name, Arguments... arguments) {
  const auto lock = enter();
  const auto result = LazyFunction<Function>{library, name}(arguments...);
  if (static_cast<std::int64_t>(result) < 0) throw Failure(name);
  return result;
}

#define HDF5(function, ...) checked<decltype(::function)>(#function, __VA_ARGS__)

/// A small file can claim any size.
std::size_t element_count(const Shape& shape, std::size_t element_bytes) {
  double count = 1;
  for (const std::size_t length : shape) count *= static_cast<double>(length);
  if (4 * count * static_cast<double>(element_bytes) > static_cast<double>(host_memory_bytes()))
    throw Failure(fmt::format("an array of {:g} values does not fit the memory", count));
  return static_cast<std::size_t>(count);
}

}  // namespace

Node::Node(std::int64_t id)
    : id_(new std::int64_t(id), [](const std::int64_t* own) {
        const auto lock = enter();
        H5Idec_ref(*own);
        delete own;
      }) {}

Node Node::open_file(const std::filesystem::path& path, std::size_t cache_bytes) {
  constexpr std::size_t prime_slots = 4099;
  const Node access(HDF5(H5Pcreate, constant("H5P_CLS_FILE_ACCESS_ID_g")));
  HDF5(H5Pset_cache, access.id(), 0, prime_slots, cache_bytes, 1.0);
  return Node(HDF5(H5Fopen, path.c_str(), read_only, access.id()));
}

Node Node::new_file_in_memory() {
  const Node access(HDF5(H5Pcreate, constant("H5P_CLS_FILE_ACCESS_ID_g")));
  HDF5(H5Pset_fapl_core, access.id(), std::size_t{1} << 20, false);
  // The library first looks for a file of this name, and none can have it.
  return Node(HDF5(H5Fcreate, "/dev/null/in-memory", truncating, H5P_DEFAULT, access.id()));
}

std::string Node::bytes() const {
  HDF5(H5Fflush, id(), H5F_SCOPE_GLOBAL);
  std::string image(HDF5(H5Fget_file_image, id(), nullptr, 0), '\0');
  HDF5(H5Fget_file_image, id(), image.data(), image.size());
  return image;
}

bool Node::is_group() const {
  return HDF5(H5Iget_type, id()) == H5I_GROUP;
}

std::vector<std::string> Node::children() const {
  H5G_info_t info;
  HDF5(H5Gget_info, id(), &info);
  std::vector<std::string> names(info.nlinks);
  for (hsize_t i = 0; i < info.nlinks; ++i) {
    const auto get = [&](char* text, std::size_t bytes) {
      return HDF5(H5Lget_name_by_idx, id(), ".", H5_INDEX_NAME, H5_ITER_INC, i, text, bytes,
                  H5P_DEFAULT);
    };
    names[i].resize(get(nullptr, 0));
    get(names[i].data(), names[i].size() + 1);
  }
  return names;
}

std::optional<Node> Node::child(const std::string& name) const {
  if (std::ranges::count(children(), name) == 0) return {};
  return Node(HDF5(H5Oopen, id(), name.c_str(), H5P_DEFAULT));
}

std::vector<std::string> Node::read_texts(const Node& type, std::size_t count,
                                          const std::function<void(std::int64_t, void*)>& read) {
  std::vector<std::string> texts(count);
  if (HDF5(H5Tis_variable_str, type.id()) > 0) {
    std::vector<char*> pointers(count);
    read(type.id(), static_cast<void*>(pointers.data()));
    for (std::size_t i = 0; i < count; ++i) {
      if (pointers[i] == nullptr) continue;
      texts[i] = pointers[i];
      HDF5(H5free_memory, pointers[i]);
    }
    return texts;
  }
  const std::size_t bytes = HDF5(H5Tget_size, type.id());
  std::vector<char> letters(element_count({count}, bytes) * bytes);
  read(type.id(), letters.data());
  for (std::size_t i = 0; i < count; ++i)
    texts[i].assign(&letters[i * bytes], strnlen(&letters[i * bytes], bytes));
  return texts;
}

std::string Node::attribute(const std::string& name) const {
  if (HDF5(H5Aexists, id(), name.c_str()) == 0) return {};
  const Node attribute(HDF5(H5Aopen, id(), name.c_str(), H5P_DEFAULT));
  const Node type(HDF5(H5Aget_type, attribute.id()));
  const Node space(HDF5(H5Aget_space, attribute.id()));
  if (HDF5(H5Tget_class, type.id()) != H5T_STRING ||
      HDF5(H5Sget_simple_extent_npoints, space.id()) != 1)
    return {};
  return read_texts(type, 1,
                    [&](hid_t as, void* target) { HDF5(H5Aread, attribute.id(), as, target); })
      .front();
}

Shape Node::shape() const {
  const Node space(HDF5(H5Dget_space, id()));
  if (HDF5(H5Sget_simple_extent_npoints, space.id()) == 0) return {0};
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  const int rank = HDF5(H5Sget_simple_extent_dims, space.id(), lengths.data(), nullptr);
  return {lengths.begin(), lengths.begin() + rank};
}

bool Node::holds_text() const {
  return HDF5(H5Tget_class, Node(HDF5(H5Dget_type, id())).id()) == H5T_STRING;
}

std::vector<double> Node::numbers() const {
  std::vector<double> values(element_count(shape(), sizeof(double)));
  HDF5(H5Dread, id(), constant("H5T_NATIVE_DOUBLE_g"), H5S_ALL, H5S_ALL, H5P_DEFAULT,
       values.data());
  return values;
}

std::vector<std::string> Node::texts() const {
  return read_texts(Node(HDF5(H5Dget_type, id())), element_count(shape(), sizeof(std::string)),
                    [&](hid_t as, void* target) {
                      HDF5(H5Dread, id(), as, H5S_ALL, H5S_ALL, H5P_DEFAULT, target);
                    });
}

template <class T>
void Node::read(const Slab& slab, std::vector<T>& values) const {
  const std::vector<hsize_t> start(slab.start.begin(), slab.start.end());
  const std::vector<hsize_t> count(slab.count.begin(), slab.count.end());
  const Node stored(HDF5(H5Dget_space, id()));
  HDF5(H5Sselect_hyperslab, stored.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(),
       nullptr);
  const Node wanted(HDF5(H5Screate_simple, static_cast<int>(count.size()), count.data(), nullptr));
  values.resize(element_count(slab.count, sizeof(T)));
  const auto read_as = [&](hid_t type) {
    HDF5(H5Dread, id(), type, wanted.id(), stored.id(), H5P_DEFAULT, values.data());
  };
  if constexpr (std::is_same_v<T, std::complex<float>>) {
    const Node stored_type(HDF5(H5Dget_type, id()));
    const Node pair(HDF5(H5Tcreate, H5T_COMPOUND, sizeof(T)));
    for (const auto& [name, offset] :
         {std::pair("r", std::size_t{0}), std::pair("i", sizeof(float))}) {
      HDF5(H5Tget_member_index, stored_type.id(), name);
      HDF5(H5Tinsert, pair.id(), name, offset, constant("H5T_NATIVE_FLOAT_g"));
    }
    read_as(pair.id());
  } else {
    read_as(constant(sizeof(T) == 1   ? "H5T_NATIVE_UCHAR_g"
                     : sizeof(T) == 4 ? "H5T_NATIVE_FLOAT_g"
                                      : "H5T_NATIVE_DOUBLE_g"));
  }
}

template void Node::read(const Slab&, std::vector<double>&) const;
template void Node::read(const Slab&, std::vector<float>&) const;
template void Node::read(const Slab&, std::vector<std::uint8_t>&) const;
template void Node::read(const Slab&, std::vector<std::complex<float>>&) const;

std::string Node::missing_filter() const {
  const Node creation(HDF5(H5Dget_create_plist, id()));
  for (int i = 0; i < HDF5(H5Pget_nfilters, creation.id()); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = HDF5(H5Pget_filter2, creation.id(), i, nullptr, nullptr, nullptr,
                                     name.size() - 1, name.data(), nullptr);
    if (HDF5(H5Zfilter_avail, filter) == 0)
      return name[0] != '\0' ? name.data() : std::to_string(filter);
  }
  return {};
}

Node Node::text_type(std::size_t bytes) {
  Node type(HDF5(H5Tcopy, constant("H5T_C_S1_g")));
  HDF5(H5Tset_size, type.id(), bytes);
  return type;
}

Node Node::row_type(std::size_t name_bytes, const std::string& column, std::size_t length) {
  const hsize_t count = length;
  const Node numbers(HDF5(H5Tarray_create2, constant("H5T_NATIVE_FLOAT_g"), 1, &count));
  Node type(HDF5(H5Tcreate, H5T_COMPOUND, name_bytes + length * sizeof(float)));
  HDF5(H5Tinsert, type.id(), "name", 0, text_type(name_bytes).id());
  HDF5(H5Tinsert, type.id(), column.c_str(), name_bytes, numbers.id());
  return type;
}

std::vector<NamedPoint> Node::table(const std::string& column, std::size_t length) const {
  constexpr std::size_t name_bytes = 1024;
  const Node stored(HDF5(H5Dget_type, id()));
  // A missing column would be left as it is, without a word.
  HDF5(H5Tget_member_index, stored.id(), "name");
  HDF5(H5Tget_member_index, stored.id(), column.c_str());
  const std::size_t row_bytes = name_bytes + length * sizeof(float);
  std::vector<NamedPoint> rows(element_count(shape(), row_bytes));
  std::vector<char> bytes(rows.size() * row_bytes);
  HDF5(H5Dread, id(), row_type(name_bytes, column, length).id(), H5S_ALL, H5S_ALL, H5P_DEFAULT,
       bytes.data());
  for (const char* row = bytes.data(); NamedPoint & point : rows) {
    point = {{row, strnlen(row, name_bytes)}, std::vector<float>(length)};
    std::memcpy(point.coordinates.data(), row + name_bytes, length * sizeof(float));
    row += row_bytes;
  }
  return rows;
}

void Node::set_attribute(const std::string& name, const std::string& text) const {
  const Node type = text_type(text.size() + 1);
  const Node space(HDF5(H5Screate, H5S_SCALAR));
  const Node attribute(
      HDF5(H5Acreate2, id(), name.c_str(), type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT));
  HDF5(H5Awrite, attribute.id(), type.id(), text.c_str());
}

Node Node::add_group(const std::string& name) const {
  return Node(HDF5(H5Gcreate2, id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

Node Node::add_dataset(const std::string& name, const Shape& shape, std::int64_t type,
                       const void* values) const {
  const std::vector<hsize_t> lengths(shape.begin(), shape.end());
  const Node space(
      HDF5(H5Screate_simple, static_cast<int>(lengths.size()), lengths.data(), nullptr));
  // Without a date, a rerun gives the same bytes.
  const Node creation(HDF5(H5Pcreate, constant("H5P_CLS_DATASET_CREATE_ID_g")));
  HDF5(H5Pset_obj_track_times, creation.id(), false);
  Node dataset(HDF5(H5Dcreate2, id(), name.c_str(), type, space.id(), H5P_DEFAULT, creation.id(),
                    H5P_DEFAULT));
  HDF5(H5Dwrite, dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
  return dataset;
}

Node Node::add_numbers(const std::string& name, const Shape& shape,
                       std::span<const double> values) const {
  return add_dataset(name, shape, constant("H5T_NATIVE_DOUBLE_g"), values.data());
}

void Node::add_texts(const std::string& name, std::span<const std::string> texts) const {
  const std::size_t bytes = std::ranges::max(texts, {}, &std::string::size).size() + 1;
  std::vector<char> letters(texts.size() * bytes);
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i].copy(&letters[i * bytes], bytes);
  add_dataset(name, {texts.size()}, text_type(bytes).id(), letters.data());
}

void Node::add_table(const std::string& name, std::size_t name_bytes, const std::string& column,
                     std::span<const NamedPoint> rows) const {
  const std::size_t length = rows.front().coordinates.size();
  const std::size_t row_bytes = name_bytes + length * sizeof(float);
  const Node type = row_type(name_bytes, column, length);
  std::vector<char> bytes(rows.size() * row_bytes);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].name.copy(&bytes[i * row_bytes], name_bytes - 1);
    std::memcpy(&bytes[i * row_bytes + name_bytes], rows[i].coordinates.data(),
                length * sizeof(float));
  }
  add_dataset(name, {rows.size()}, type.id(), bytes.data());
}

}  // namespace uvsplat::hdf5
