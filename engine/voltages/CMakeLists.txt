uvsplat_library(voltages
  SOURCES coding.cpp dada_header.cpp gains.cpp interleaved_files.cpp recording.cpp tracking.cpp utc.cpp
          vdif_file.cpp vdif_frames.cpp vdif_header.cpp voltage_writer.cpp voltages.cpp
  PUBLIC uvsplat_io uvsplat_sim
  PRIVATE PkgConfig::ERFA)
