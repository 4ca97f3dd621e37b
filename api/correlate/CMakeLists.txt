uvsplat_library(correlate
  SOURCES correlated_source.cpp correlation_plan.cpp correlator.cpp sky_voltages.cpp
          voltage_simulation.cpp
  PUBLIC uvsplat_fx uvsplat_voltages
  PRIVATE uvsplat_cpu)
