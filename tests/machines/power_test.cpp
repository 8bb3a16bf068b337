// The power settings that barewave borrows, and gives back.
#include <fcntl.h>

#include <csignal>

#include "machines.hpp"

namespace machines {
namespace {

std::string performance_level() {
  return read_file("/sys/class/drm/card0/device/power_dpm_force_performance_level");
}

PROCESS_TEST(PerformanceLevel, IsPutBackAfterAProfiler) {
  use_machine({"gfx1100"}, {.forced_level = sim::ForcedLevel::high});
  {
    const bw::Profiler profiler(bw::Device::open());
    EXPECT_EQ(performance_level(), "profile_standard\n");
  }
  EXPECT_EQ(performance_level(), "high\n");
}

void expect_profiler_to_refuse(const std::string& level) {
  const auto gpu = bw::Device::open();
  EXPECT_TRUE(fails_with({level, "power_dpm_force_performance_level"}, [&] { bw::Profiler{gpu}; }));
  EXPECT_EQ(performance_level(), level + "\n");
}

PROCESS_TEST(PerformanceLevel, IsLeftAloneWithoutRoot) {
  use_machine({"gfx1100"}, {.forced_level = sim::ForcedLevel::low, .root = false});
  expect_profiler_to_refuse("low");
}

PROCESS_TEST(PerformanceLevel, IsLeftAloneWhenItsClocksWereSetByHand) {
  use_machine({"gfx1100"}, {.forced_level = sim::ForcedLevel::manual});
  expect_profiler_to_refuse("manual");
}

PROCESS_TEST(GraphicsCore, IsHeldOnWhileAnIdleQueuesRegistersAreRead) {
  use_machine({"gfx1036", "gfx1100"});
  const bw::Queue idle = bw::Device::open().queue();
  const nlohmann::json report = barewave_command("queues --json").json();
  EXPECT_EQ(report.at("processes").at(0).at("hardware").at(0).value("me", 0), 1) << report;
  EXPECT_EQ(count_of("gfxoff_holds"), 0);
}

/// Sends `barewave waves` a signal once it holds the core. False if it had ended by then.
bool interrupt_waves(int signal) {
  const pid_t command = fork();
  if (command == 0) {
    std::signal(signal, SIG_DFL);
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    execl(BAREWAVE_COMMAND, "barewave", "waves", nullptr);
    _exit(1);
  }
  int status = 0;
  while (waitpid(command, &status, WNOHANG) == 0) {
    if (count_of("gfxoff_holds") != 0) kill(command, signal);
  }
  return WIFSIGNALED(status);
}

PROCESS_TEST(GraphicsCore, IsGivenBackWhenASignalEndsTheCommand) {
  use_machine({"gfx1100"});
  const auto gpu = bw::Device::open();
  for (const int signal : {SIGINT, SIGTERM}) {
    bool was_interrupted = false;
    for (int tries = 0; tries < 50 && !was_interrupted; ++tries)
      was_interrupted = interrupt_waves(signal);
    EXPECT_TRUE(was_interrupted) << "the core was never seen to be held";
    EXPECT_EQ(count_of("gfxoff_holds"), 0);
  }
}

}  // namespace
}  // namespace machines
