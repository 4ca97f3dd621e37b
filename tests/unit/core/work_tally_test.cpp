#include "engine/core/work_tally.hpp"

#include <latch>
#include <thread>

#include <gmock/gmock.h>

#include "engine/core/host_time.hpp"
#include "engine/core/run_context.hpp"

namespace uvsplat {
namespace {

/// Uses so much of this thread's processor time, however busy the machine is.
void spin(double seconds) {
  const double end = clock_seconds(CLOCK_THREAD_CPUTIME_ID) + seconds;
  while (clock_seconds(CLOCK_THREAD_CPUTIME_ID) < end) continue;
}

TEST(WorkTally, GivesWorkToTheInnermostStageAndToItsCycle) {
  const RunContext context;
  count_work({.dispatches = 1000});
  const WorkTally tally;
  count_work({.dispatches = 1});
  {
    const StageTimer outer(context, "outer");
    count_work({.dispatches = 2});
    const MajorCycleScope cycle(1);
    std::jthread([] { count_work({.dispatches = 4}); }).join();
    const StageTimer inner(context, "inner");
    count_work({.dispatches = 8});
  }
  const WorkRecord record = tally.read();
  EXPECT_EQ(record.total.dispatches, 15);
  EXPECT_EQ(record.stages.at("other").dispatches, 1);
  EXPECT_EQ(record.stages.at("outer").dispatches, 6);
  EXPECT_EQ(record.stages.at("inner").dispatches, 8);
  ASSERT_EQ(record.major_cycles.size(), 2);
  EXPECT_EQ(record.major_cycles[1].dispatches, 12);
}

TEST(WorkTally, CountsHelpersTimeAndNotADrivers) {
  const RunContext context;
  const WorkTally tally;
  std::latch started(1), spun(1), counted(1);
  std::jthread driver;
  {
    const DriverStart start;
    driver = std::jthread([&] {
      started.wait();
      spin(0.2);
      spun.count_down();
      counted.wait();
    });
  }
  {
    const StageTimer timer(context, "grid");
    started.count_down();
    std::jthread(spin, 0.02).join();
    std::jthread([&] {
      const StageTimer own(context, "write");
      spin(0.1);
    }).join();
    spun.wait();
  }
  const WorkRecord record = tally.read();
  counted.count_down();
  EXPECT_NEAR(record.stages.at("grid").host_seconds, 0.05, 0.04);
  EXPECT_NEAR(record.stages.at("write").host_seconds, 0.13, 0.04);
}

TEST(StageTimer, MovesAWaitToTheStageThatItWasFor) {
  struct : Observer {
    void stage_finished(std::string_view stage, double seconds) override {
      times[std::string(stage)] += seconds;
    }
    std::map<std::string, double> times;
  } log;
  const RunContext context(log);
  {
    const StageTimer timer(context, "transform");
    note_wait("grid", 3600);
  }
  EXPECT_THAT(log.times,
              testing::ElementsAre(testing::Pair("grid", 3600), testing::Pair("transform", 0)));
}

}  // namespace
}  // namespace uvsplat
