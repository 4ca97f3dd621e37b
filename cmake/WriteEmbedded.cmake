# Script behind uvsplat_embed: writes INPUT's bytes to OUTPUT as the C++ constant SYMBOL.
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE "${OUTPUT}" "#include <string_view>
namespace uvsplat::embedded {
alignas(16) static const char ${SYMBOL}_bytes[] = \"${bytes}\";
extern const std::string_view ${SYMBOL}{${SYMBOL}_bytes, sizeof ${SYMBOL}_bytes - 1};
}
")
