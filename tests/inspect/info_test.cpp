#include <gmock/gmock.h>

#include "inspect/live.hpp"
#include "support/command.hpp"

namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

Outcome info_on(const std::string& machine, const std::string& arguments = "") {
  return barewave_command("sim " + machine + " -- '" BAREWAVE_COMMAND "' info " + arguments);
}

TEST(Info, DescribesAGpuAndSaysThatItIsSimulated) {
  const auto outcome = barewave_command("info --sim gfx1201");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("(gfx1201, simulated)"), HasSubstr("64 CUs in 4 x 2 shader arrays"),
                    HasSubstr("16304 MiB, within"), EndsWith("exceptions  reported\n")));
  EXPECT_THAT(info_on("--small-bar --no-atomics").output,
              AllOf(HasSubstr("out of the CPU's reach"), HasSubstr("without PCIe atomics")));
}

TEST(Info, ListsUsableAndSkippedGpus) {
  const std::string machine = "--gpu gfx1036 --gpu gfx1100 --gpu gfx1151";
  const auto outcome = info_on(machine, "--json");
  EXPECT_EQ(outcome.status, 0);
  const auto report = outcome.json();
  EXPECT_EQ(report["format"], 1);
  EXPECT_EQ(report["simulated"], true);
  ASSERT_EQ(report["gpus"].size(), 2U);
  EXPECT_EQ(report["gpus"][1]["index"], 1);
  EXPECT_EQ(report["gpus"][1]["target"], "gfx1151");
  EXPECT_EQ(report["gpus"][1]["compute_units"], 40);
  EXPECT_EQ(report["skipped"][0]["target"], "gfx1036");
  EXPECT_FALSE(report.contains("problem"));
  EXPECT_THAT(info_on(machine).output, AllOf(HasSubstr("GPU 1: "), HasSubstr("Skipped gfx1036")));
}

TEST(Info, TellsEachObstacleFromTheOthersAndGivesItsRemedy) {
  struct Obstacle {
    std::string machine, cause, remedy;
  };
  const Obstacle obstacles[] = {
      {"--obstacle no-module", "module is not loaded", "modprobe amdgpu"},
      {"--obstacle no-kfd", "amdgpu is loaded, but there is no /dev/kfd", "CONFIG_HSA_AMD"},
      {"--obstacle no-permission", "no permission to open /dev/kfd", "usermod -aG render"},
      {"--obstacle no-devices", "/dev/kfd is missing", "--device /dev/kfd --device /dev/dri"},
      {"--gpu gfx1036", "unsupported", "barewave drives gfx1100"},
  };
  for (const auto& [machine, cause, remedy] : obstacles) {
    SCOPED_TRACE(machine);
    const auto text = info_on(machine);
    EXPECT_EQ(text.status, 1);
    EXPECT_THAT(text.output, AllOf(HasSubstr(cause), HasSubstr(remedy)));
    for (const auto& other : obstacles) {
      if (other.machine == machine) continue;
      EXPECT_THAT(text.output, Not(HasSubstr(other.cause)));
    }

    const auto json = info_on(machine, "--json");
    EXPECT_EQ(json.status, 1);
    EXPECT_TRUE(json.json().at("gpus").empty());
    EXPECT_THAT(json.json()["problem"], AllOf(HasSubstr(cause), HasSubstr(remedy)));
  }
}

TEST(Info, AnOldKernelIsUsableWithAWarning) {
  const auto outcome = info_on("--kfd 1.11");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("KFD 1.11 is too old"), HasSubstr("Linux 6.5")));
  EXPECT_THAT(info_on("--kfd 1.11", "--json").json()["gpus"][0]["unreported_exceptions"],
              HasSubstr("too old"));
}

TEST(InfoMap, EveryWgpRunsWaves) {
  const auto report = info_on("--gpu gfx1100 --gpu gfx1151 --gpu gfx1201", "--map --json").json();
  ASSERT_EQ(report["gpus"].size(), 3U);
  for (const auto& gpu : report["gpus"]) {
    EXPECT_EQ(2 * gpu["map"].size(), gpu["compute_units"]);
    for (const auto& wgp : gpu["map"]) EXPECT_GT(wgp["waves"], 0) << wgp;
  }
}

// Linux deals out pairs of bits by engine, then by array, then by WGP. This chip has 14 of its 16.
TEST(InfoMap, ShowsACuMaskAndTheWgpsThatTheChipLacks) {
  EXPECT_THAT(barewave_command("info --sim gfx1102 --cu-mask 0x0c000c33").output,
              testing::ContainsRegex("  A probe's 896 waves ran on 4 of 14 WGPs:\n"
                                     "           WGP0  WGP1  WGP2  WGP3\n"
                                     "  SE0 SA0   2..     [.]     [.]     [.]\n"
                                     "  SE0 SA1   2..     [.]     [.]\n"
                                     "  SE1 SA0     [.]   2..     [.]   2..\n"
                                     "  SE1 SA1     [.]     [.]     [.]\n"));
}

TEST(InfoMap, TakesAMaskOfSeveralWords) {
  const auto report =
      barewave_command("info --sim gfx1100 --json --cu-mask C00000000000000000000000").json();
  const nlohmann::json last{{"shader_engine", 5}, {"shader_array", 1}, {"wgp", 3}, {"waves", 3072}};
  EXPECT_EQ(report["gpus"][0]["map"].back(), last);
}

TEST(InfoMap, RefusesAMaskThatCannotWork) {
  const std::pair<std::string, std::string> refusals[] = {
      {"0-7", "hex number"}, {"0x", "hex number"}, {"0", "none of"}, {"1", "both CUs of a WGP"}};
  for (const auto& [mask, cause] : refusals) {
    const auto outcome = barewave_command("info --sim gfx1103 --cu-mask " + mask);
    EXPECT_EQ(outcome.status, 1) << mask;
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
}

TEST(LiveCommands, SayWhenNothingRuns) {
  EXPECT_THAT(barewave_command("queues --sim gfx1100").output, HasSubstr("No process has a GPU"));
  EXPECT_TRUE(barewave_command("queues --sim gfx1100 --json").json().at("processes").empty());
  const auto waves = barewave_command("waves --sim gfx1100");
  EXPECT_EQ(waves.status, 0);
  EXPECT_THAT(waves.output, AllOf(HasSubstr("simulated"), HasSubstr("No wave is running")));
}

TEST(LiveCommands, NameAnXgmiQueueInBothOfLinuxsNumberings) {
  EXPECT_EQ(barewave::inspect::queue_type(1), "SDMA");
  EXPECT_EQ(barewave::inspect::queue_type(3), "XGMI SDMA") << "Linux 7.2";
  EXPECT_EQ(barewave::inspect::queue_type(4), "XGMI SDMA") << "Linux 6.1 and 6.12";
}

TEST(LiveCommands, FailWithoutKfd) {
  for (const std::string name : {"queues", "waves"}) {
    const auto outcome =
        barewave_command("sim --obstacle no-kfd -- '" BAREWAVE_COMMAND "' " + name);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output, HasSubstr("/kfd"));
  }
}

}  // namespace
