#include <barewave/llvm.hpp>

#include "failing_kernels.hpp"
#include "lineless_kernels.hpp"
#include "support/device_test.hpp"

namespace {

class Explain : public support::QueueTest {
 protected:
  /// Waits for the fault, and gives what `explain` adds to its report.
  std::string explanation() {
    try {
      queue.wait();
    } catch (const bw::Fault& fault) {
      return bw::explain(fault).substr(std::string_view(fault.what()).size());
    }
    return "no fault";
  }

  bw::Buffer<int> word = gpu.alloc<int>(1);
};
ON_BOTH_PROTOCOLS(Explain);

#define EXPECT_HAS(text, part) EXPECT_NE((text).find(part), std::string::npos) << (text)

TEST_P(Explain, QuotesTheSourceThroughInlinedCalls) {
  queue.launch(gpu.load(failing_kernels).kernel("checked"), {}, word, -1);
  const std::string text = explanation();
  EXPECT_HAS(text, "checked+0x");
  EXPECT_HAS(text, "failing.c:3\n");
  EXPECT_HAS(text, "bw_assert(value > 0);");
  EXPECT_HAS(text, "inlined at");
  EXPECT_HAS(text, "require_positive(value);");
  EXPECT_HAS(text, gpu.runs_trap_handler() ? "s_trap 2" : "s_getpc_b64");
}

TEST_P(Explain, SaysHowToGetSourceLines) {
  queue.launch(gpu.load(lineless_kernels).kernel("checked"), {}, word, -1);
  const std::string text = explanation();
  EXPECT_HAS(text, "compile with -g");
  EXPECT_HAS(text, "=>");
}

TEST_P(Explain, PointsIntoAssembledText) {
  const auto code =
      bw::assemble("s_nop 1\nspin:\n  s_branch spin", gpu.info().target, {.file = "spin.s"});
  queue.launch(gpu.load(code).kernel("main"), {});
  std::string text;
  // The first timeouts may come before the wave has started.
  for (int tries = 0; tries < 100 && text.find("spin.s:3") == std::string::npos; ++tries) {
    try {
      queue.wait(std::chrono::milliseconds(20));
    } catch (const bw::Timeout& timeout) {
      text = bw::explain(timeout);
    }
  }
  queue.cancel();
  EXPECT_HAS(text, "spin.s:3");
  EXPECT_HAS(text, "=>    +0x4  s_branch");
}

}  // namespace
