#include "engine/core/host_memory.hpp"

#include <fstream>

#include <gtest/gtest.h>

#include "tests/support/files.hpp"

namespace uvsplat::test {
namespace {

TEST(HostMemory, FollowsTheTightestControlGroupOfEitherVersion) {
  const ScratchFolder folder;
  const std::filesystem::path root = folder / "root";
  const auto put = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  };
  EXPECT_GT(cgroup_memory_bytes(root), 1e18);
  put("proc/self/cgroup", "0::/slurm/job/step");
  put("sys/fs/cgroup/slurm/job/step/memory.max", "max");
  put("sys/fs/cgroup/slurm/job/memory.max", "8000000000");
  put("sys/fs/cgroup/slurm/other/memory.max", "1000");
  EXPECT_EQ(cgroup_memory_bytes(root), 8'000'000'000U);

  // A container sees its own group at the top, whatever the path says.
  put("proc/self/cgroup", "5:cpu,cpuacct:/a\n4:memory:/docker/b");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "500000000");
  EXPECT_EQ(cgroup_memory_bytes(root), 500'000'000U);
}

}  // namespace
}  // namespace uvsplat::test
