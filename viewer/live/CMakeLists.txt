uvsplat_library(live PUBLIC uvsplat_jobs)
uvsplat_shaders(uvsplat_live view)
