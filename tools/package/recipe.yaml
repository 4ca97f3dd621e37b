# Build it with ./dev conda, which first fetches the four libraries that conda-forge lacks.
context:
  version: ${{ env.get("UVSPLAT_VERSION") }}

package:
  name: uvsplat
  version: ${{ version }}

source:
  - path: ../..
  - path: ../../build/package/debian
    target_directory: debian
    use_gitignore: false

build:
  # The time, because installers take a cached package of the same name for the new one.
  number: ${{ env.get("UVSPLAT_BUILD_NUMBER") | int }}
  script:
    file: build.sh
    env:
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default="") }}
      # The compiler is installed anew for each build.
      CCACHE_COMPILERCHECK: content

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - ccache
    - cmake
    - ninja
    - pkg-config
  host:
    - cairo
    - casacore
    - cfitsio
    - cli11
    - eigen 3.4.*
    - epoxy
    - expat
    - fftw
    - fmt 10.*
    - font-ttf-dejavu
    - freetype
    - glfw
    - glm
    - glslang
    - hdf5
    - libegl-devel
    - libgl-devel
    - libhwy
    - libpng
    - libvulkan-headers
    - libvulkan-loader
    - nlohmann_json
    - pybind11
    - python
    - qhull
    - shaderc
    - spirv-tools
    - tbb-devel
    - wcslib
    - xorg-xorgproto
    - zlib
  run:
    - ${{ pin_compatible("casacore", upper_bound="x.x") }}
    - numpy >=1.21
    - python
  ignore_run_exports:
    from_package: [expat, libegl-devel, libgl-devel, shaderc]

tests:
  - script:
      - uvsplat simulate demo.uvfits
      - uvsplat image demo.uvfits --size 256 --niter 100
      - python -c "import uvsplat; assert uvsplat.image('demo.uvfits', size=64).image.max() > 0"

about:
  summary: A radio imager that grids with the graphics pipeline
  license: GPL-3.0-or-later
  license_file: [LICENSE, debian/licences/]
