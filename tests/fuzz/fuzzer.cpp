// The entry points of libFuzzer. UVSPLAT_FUZZ_TARGET names the parser.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>

#include <fmt/core.h>

#include "tests/fuzz/targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace uvsplat::fuzz {
namespace {

const Target& chosen_target() {
  const char* name = std::getenv("UVSPLAT_FUZZ_TARGET");
  const auto found = std::ranges::find(targets(), name == nullptr ? "" : name, &Target::name);
  if (found != targets().end()) return *found;
  fmt::print(stderr, "Set UVSPLAT_FUZZ_TARGET to a folder's name in tests/fuzz/corpus\n");
  std::exit(2);
}

/// Changes one card, or 80 bytes of data, in place. A byte more or less would only spoil every card
/// after it, and most of a small FITS file is padding.
void mutate_fits(std::span<std::uint8_t> file, std::minstd_rand& random) {
  constexpr std::size_t card_bytes = 80;
  constexpr std::size_t value_start = 10;
  constexpr std::size_t value_bytes = 20;
  constexpr auto values = std::to_array<std::string_view>(
      {"0",         "1",          "2",          "3",
       "4",         "8",          "16",         "-1",
       "-32",       "-64",        "999",        "65536",
       "100000000", "2147483647", "4294967297", "9223372036854775807",
       "0.5",       "1E308",      "-1E308",     "1E-320",
       "T",         "''",         "'0D'",       "'1PE(9)'",
       "'1QD'",     "'9999A'",    "'8X'",       "'2C'",
       "'1L'",      "'TABLE'",    "'IMAGE'"});
  const auto any_card = [&] {
    std::span<std::uint8_t> card;
    for (int tries = 0; tries < 20 && (tries == 0 || std::ranges::count(card, card[0]) == 80);
         ++tries)
      card = file.subspan(random() % (file.size() / card_bytes) * card_bytes, card_bytes);
    return card;
  };
  const std::span<std::uint8_t> card = any_card();
  const unsigned way = random() % 8;
  if (card[8] != '=' || way == 0) {
    LLVMFuzzerMutate(card.data(), card_bytes, card_bytes);
  } else if (way == 1) {
    std::copy_n(any_card().begin(), random() % 2 == 0 ? card_bytes : value_start, card.begin());
  } else if (way < 4) {
    LLVMFuzzerMutate(&card[value_start], value_bytes, value_bytes);
  } else {
    fmt::format_to_n(&card[value_start], value_bytes, "{:<20}",
                     values.at(random() % values.size()));
  }
}

}  // namespace
}  // namespace uvsplat::fuzz

/// Short records of each allocation make the search several times faster.
extern "C" const char* __asan_default_options() {
  return "malloc_context_size=2:quarantine_size_mb=16";
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto& target = uvsplat::fuzz::chosen_target();
  accepts(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (size < 2880 || !bytes.starts_with("SIMPLE") || random() % 16 == 0)
    return LLVMFuzzerMutate(data, size, room);
  uvsplat::fuzz::mutate_fits({data, size}, random);
  return size;
}
