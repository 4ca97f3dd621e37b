#!/usr/bin/env bash
# The conda recipe's build script.
set -euo pipefail

# Debian's VkFFT, ERFA, stb and Dear ImGui are headers and static libraries.
extras=$SRC_DIR/debian/usr
find "$extras" -name '*.so' -delete
mv "$extras"/lib/*-linux-gnu/* "$extras/lib"
sed -i -E "s|/usr\b|$extras|; s|/\w+-linux-gnu||" "$extras"/lib/pkgconfig/*.pc
export PKG_CONFIG_PATH=$extras/lib/pkgconfig:$PREFIX/lib/pkgconfig:$PREFIX/share/pkgconfig

# shellcheck disable=SC2086  # CMAKE_ARGS is a list of words.
cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DUVSPLAT_TESTS=OFF \
  -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=BOTH -DVKFFT_INCLUDE_DIR="$extras/include" \
  -DUVSPLAT_FONT="$PREFIX/fonts/DejaVuSans.ttf" -DPython_EXECUTABLE="$PYTHON"
cmake --build build --parallel "$CPU_COUNT" -- -k 0
cmake --install build --strip
