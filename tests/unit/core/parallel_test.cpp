#include "engine/core/parallel.hpp"

#include <numeric>
#include <thread>

#include <gmock/gmock.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

/// Gives the workers time to take some of the tasks.
void dawdle() {
  std::this_thread::sleep_for(std::chrono::microseconds(200));
}

TEST(Parallel, TasksSeeWhatCameBeforeAndAreSeenAfter) {
  std::vector<int> values(64, 1);
  for (int round = 0; round < 10; ++round) {
    parallel_for(8, [&](std::size_t row) {
      parallel_blocks(8, 3, [&](std::size_t first, std::size_t end) {
        dawdle();
        for (std::size_t i = first; i < end; ++i) values[8 * row + i] *= 2;
      });
    });
    run_alongside([&] { dawdle(), ++values.front(); }, [&] { --values.back(); });
  }
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), 0), 64 * 1024);
  EXPECT_EQ(values.front(), 2047);
}

TEST(Parallel, AnyTasksErrorReachesTheCaller) {
  for (std::size_t failing = 0; failing < 8; ++failing) {
    const auto task = [&](std::size_t i) {
      dawdle();
      if (i == failing) throw InputError("bad");
    };
    EXPECT_THROW(parallel_for(8, task), InputError);
  }
  EXPECT_THROW(run_alongside(dawdle, [] { throw InputError("bad"); }), InputError);
}

}  // namespace
}  // namespace uvsplat
