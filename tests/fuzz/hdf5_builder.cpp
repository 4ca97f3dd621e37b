#include "tests/fuzz/hdf5_builder.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>
#include <vector>

#include <hdf5.h>

namespace uvsplat::fuzz {
namespace {

void add_line(hid_t file, const std::string& line) {
  std::istringstream words(line);
  std::string name;
  std::string form;
  words >> name >> form;
  std::ranges::replace(name, '.', '/');
  const std::vector<std::string> given{std::istream_iterator<std::string>(words), {}};
  if (given.empty()) {
    H5Gclose(H5Gcreate2(file, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    return;
  }
  std::vector<hsize_t> shape;
  std::size_t count = 1;
  for (const char digit : form.substr(1, 4)) count *= shape.emplace_back(digit & 15);
  // Each element takes 16 bytes, whatever its type.
  std::vector<std::array<double, 2>> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string& word = given[i % given.size()];
    if (form[0] == 's') {
      word.copy(reinterpret_cast<char*>(&values[i]), sizeof values[i]);
    } else {
      values[i] = {std::strtod(word.c_str(), nullptr), 0};
    }
  }
  const hid_t type = form[0] == 'c' ? H5Tcreate(H5T_COMPOUND, 16)
                                    : H5Tcopy(form[0] == 's' ? H5T_C_S1 : H5T_NATIVE_DOUBLE);
  H5Tset_size(type, 16);
  H5Tinsert(type, "r", 0, H5T_NATIVE_DOUBLE);
  H5Tinsert(type, "i", 8, H5T_NATIVE_DOUBLE);
  const hid_t space = H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr);
  const hid_t dataset =
      H5Dcreate2(file, name.c_str(), form[0] == 'c' || form[0] == 's' ? type : H5T_NATIVE_DOUBLE,
                 space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
  for (const hid_t id : {dataset, space, type}) H5Idec_ref(id);
}

}  // namespace

std::string build_hdf5(std::span<const std::string> lines) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_core(access, std::size_t{1} << 16, false);
  const hid_t file = H5Fcreate("/dev/null/in-memory", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  for (const std::string& line : lines) add_line(file, line);
  H5Fflush(file, H5F_SCOPE_GLOBAL);
  std::string bytes(H5Fget_file_image(file, nullptr, 0), '\0');
  H5Fget_file_image(file, bytes.data(), bytes.size());
  for (const hid_t id : {file, access}) H5Idec_ref(id);
  return bytes;
}

}  // namespace uvsplat::fuzz
