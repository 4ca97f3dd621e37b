# Script behind uvsplat_embed: writes INPUT's bytes to OUTPUT as the C++ constant SYMBOL.
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE "${OUTPUT}" "#include <string_view>
#pragma GCC diagnostic ignored \"-Woverlength-strings\"
namespace uvsplat::embedded {
alignas(16) static const char bytes[] = \"${bytes}\";
extern const std::string_view ${SYMBOL}{bytes, sizeof bytes - 1};
}
")
