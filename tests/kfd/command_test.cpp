// `barewave sim` itself.

#include <sys/wait.h>

#include <array>
#include <cstdio>

#include "client.hpp"

namespace kfd_test {
namespace {

struct Outcome {
  int status;
  std::string output;

  bool says(const std::string& text) const { return output.find(text) != std::string::npos; }
};

Outcome shell(const std::string& script) {
  setenv("BAREWAVE", BAREWAVE_COMMAND, 1);
  // NOLINTNEXTLINE(bugprone-command-processor)
  FILE* pipe = popen(("exec 2>&1; " + script).c_str(), "r");
  std::array<char, 8192> text{};
  const std::size_t bytes = std::fread(text.data(), 1, text.size(), pipe);
  const int status = pclose(pipe);
  return {WEXITSTATUS(status), std::string(text.data(), bytes)};
}

Outcome sim(const std::string& arguments) { return shell("\"$BAREWAVE\" sim " + arguments); }

TEST(Command, PassesOnArgumentsAndTheStatus) {
  const Outcome outcome =
      sim("-- sh -c 'printf \"[%s]\" \"$@\"; exit 7' sh --gpu 'a b' '' '[x,y]'");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.output, "[--gpu][a b][][[x,y]]");
}

TEST(Command, ChildrenInheritTheMachine) {
  const Outcome outcome =
      sim("--gpu gfx1036 --gpu gfx1201 --small-bar --no-atomics -- sh -c '"
          "n=/sys/class/kfd/kfd/topology/nodes/2; "
          "cat $n/properties $n/mem_banks/0/properties $n/io_links/0/properties'");
  EXPECT_EQ(number_after(outcome.output, "gfx_target_version"), 120001);
  EXPECT_EQ(number_after(outcome.output, "heap_type"), 2);
  EXPECT_TRUE(outcome.says("flags 13\n"));
}

TEST(Command, ShowsTheKernelsSettings) {
  const std::string show =
      " -- cat /sys/module/amdgpu/parameters/cwsr_enable "
      "/sys/class/drm/card0/device/power_dpm_force_performance_level";
  EXPECT_EQ(sim(show).output, "1\nauto\n");
  EXPECT_EQ(sim("--no-cwsr --power-level high" + show).output, "0\nhigh\n");
}

TEST(Command, TheSeedOptionOverridesTheEnvironment) {
  const std::string start = "BAREWAVE_SIM_SEED=4242 \"$BAREWAVE\" sim ";
  EXPECT_TRUE(shell(start + "-- printenv BAREWAVE_SIM_MACHINE").says(" 4242 "));
  EXPECT_TRUE(shell(start + "--seed 777 -- printenv BAREWAVE_SIM_MACHINE").says(" 777 "));
  EXPECT_TRUE(shell("BAREWAVE_SIM_SEED=x \"$BAREWAVE\" sim -- true").says("not a number"));
}

TEST(Command, NamesWhatIsWrong) {
  EXPECT_TRUE(sim("--gpu gfx900 -- true").says("\"gfx900\"; the GPUs are: gfx1100"));
  EXPECT_TRUE(sim("--kfd 1.2 -- true").says("from 1.11 to 1.17"));
  EXPECT_TRUE(sim("--obstacle wall -- true").says("no-module"));
  EXPECT_TRUE(sim("--old-firmware 1 -- true").says("from 0 to 0"));
  EXPECT_TRUE(sim("--power-level loud -- true").says("low, high or manual"));
  EXPECT_EQ(sim("").status, 2);
  const Outcome missing = sim("-- ./no-such-program");
  EXPECT_EQ(missing.status, 127);
  EXPECT_TRUE(missing.says("./no-such-program: No such file"));
}

}  // namespace
}  // namespace kfd_test
