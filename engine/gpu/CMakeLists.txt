uvsplat_library(gpu
  SOURCES buffer.cpp commands.cpp device.cpp device_info.cpp instance.cpp pipelines.cpp
          picture.cpp submission.cpp swapchain.cpp texture.cpp
  PUBLIC uvsplat_ops Vulkan::Vulkan
  PRECOMPILE vulkan.hpp)
