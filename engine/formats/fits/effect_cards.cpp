#include "engine/formats/fits/effect_cards.hpp"

#include <cctype>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/fits/fits_file.hpp"

namespace uvsplat {
namespace {

std::filesystem::path folder_of(const std::filesystem::path& image) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(image, ignored), ignored)
      .parent_path();
}

/// A card holds only ASCII, so other bytes are written as in a URL.
std::string path_to_card(const std::filesystem::path& path, const std::filesystem::path& image) {
  std::error_code ignored;
  const std::string relative = std::filesystem::proximate(path, folder_of(image), ignored).string();
  std::string text = relative.find('/') == std::string::npos ? "./" : "";
  for (const unsigned char byte : relative) {
    const bool plain = byte < 128 && (std::isalnum(byte) != 0 || byte == '/' || byte == '.' ||
                                      byte == '-' || byte == '_' || byte == '+');
    text += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return text;
}

std::filesystem::path path_from_card(const std::string& text, const std::filesystem::path& image) {
  std::string relative;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%' && i + 2 < text.size()) {
      std::from_chars(&text[i + 1], &text[i + 3], byte, 16);
      i += 2;
    }
    relative += static_cast<char>(byte);
  }
  return (folder_of(image) / relative).lexically_normal();
}

/// Empty for a card that is absent.
std::string long_text(const FitsReader& file, const char* key) {
  char* value = nullptr;
  int status = 0;
  fits_read_key_longstr(file.get(), key, &value, nullptr, &status);
  std::string text = status == 0 && value != nullptr ? value : "";
  status = 0;
  fits_free_memory(value, &status);
  return text;
}

}  // namespace

bool names_beam_file(const std::string& model) {
  const std::string name = lower_case(model);
  return !name.empty() && name != "airy" && name != "gaussian" && name != "auto" &&
         name != mosaic_beam_model;
}

std::vector<HeaderCard> effect_cards(const EffectOptions& effects,
                                     const std::filesystem::path& image) {
  std::vector<HeaderCard> cards{
      {"PBLIMIT", effects.beam_limit, "where the beam image is lower, this counts"}};
  if (!effects.aterms.empty()) cards.push_back({"ATERMS", path_to_card(effects.aterms, image), ""});
  if (effects.facets.any())
    cards.push_back({"FACETS", path_to_card(effects.facets.regions, image), ""});
  const BeamOptions& beam = effects.primary_beam;
  if (beam.model.empty()) return cards;
  cards.push_back(
      {"PBMODEL",
       names_beam_file(beam.model) ? path_to_card(beam.model, image) : lower_case(beam.model), ""});
  if (beam.diameter_m > 0) cards.push_back({"PBDIAM", beam.diameter_m, "m; of every dish"});
  if (beam.blockage_m) cards.push_back({"PBBLOCK", *beam.blockage_m, "m; of the central shadow"});
  cards.push_back({"PBFSTEP", beam.frequency_step, "share of the frequency with one pattern"});
  cards.push_back({"PBRSTEP", beam.rotation_step_rad, "rad; of the parallactic angle"});
  if (beam.update_s != BeamOptions().update_s)
    cards.push_back({"PBUPDATE", beam.update_s, "s; between an aperture array's beams"});
  if (beam.differential) cards.push_back({"PBDIFF", 1.0, "the data lack the beam at the centre"});
  return cards;
}

std::optional<EffectOptions> read_effect_cards(const std::filesystem::path& image) {
  FitsReader file(image);
  // A model that was compressed or rewritten may have its header in an extension.
  for (int hdu = 1; !file.number("PBLIMIT") && hdu < file.hdu_count(); ++hdu) file.move_to(hdu);
  const std::optional<double> limit = file.number("PBLIMIT");
  if (!limit) return {};
  EffectOptions effects;
  effects.beam_limit = *limit;
  if (const std::string text = long_text(file, "ATERMS"); !text.empty())
    effects.aterms = path_from_card(text, image);
  if (const std::string text = long_text(file, "FACETS"); !text.empty())
    effects.facets.regions = path_from_card(text, image);
  BeamOptions& beam = effects.primary_beam;
  beam.model = long_text(file, "PBMODEL");
  if (names_beam_file(beam.model)) beam.model = path_from_card(beam.model, image).string();
  beam.diameter_m = file.number("PBDIAM").value_or(0);
  beam.blockage_m = file.number("PBBLOCK");
  beam.frequency_step = file.number("PBFSTEP").value_or(beam.frequency_step);
  beam.rotation_step_rad = file.number("PBRSTEP").value_or(beam.rotation_step_rad);
  beam.update_s = file.number("PBUPDATE").value_or(beam.update_s);
  beam.differential = file.number("PBDIFF").value_or(0) != 0;
  return effects;
}

bool imaged_alike(const std::filesystem::path& model, const std::filesystem::path& beam) {
  std::optional<EffectOptions> own = read_effect_cards(model);
  const std::optional<EffectOptions> other = read_effect_cards(beam);
  if (own && other) own->beam_limit = other->beam_limit;  // It changes no beam image.
  if (own && own != other) return false;
  constexpr double tolerance = 1e-5;
  const std::optional<double> weight = FitsReader(model).number("SUMWT");
  const std::optional<double> beam_weight = FitsReader(beam).number("SUMWT");
  return !weight || !beam_weight || std::abs(*weight - *beam_weight) <= tolerance * *weight;
}

}  // namespace uvsplat
