// Many launches through little room, and what a launch may not do.
#include <sys/prctl.h>

#include <cstdlib>
#include <new>
#include <random>

#include "support/basic_test.hpp"

namespace {

thread_local std::size_t allocations = 0;

/// While it lives, a system call on this thread kills the process with SIGSYS.
class NoSystemCalls {
 public:
  NoSystemCalls() {
    EXPECT_EQ(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &filter_), 0);
    filter_ = SYSCALL_DISPATCH_FILTER_BLOCK;
  }
  NoSystemCalls(const NoSystemCalls&) = delete;
  NoSystemCalls& operator=(const NoSystemCalls&) = delete;
  ~NoSystemCalls() {
    filter_ = SYSCALL_DISPATCH_FILTER_ALLOW;
    prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0);
  }

 private:
  volatile char filter_ = SYSCALL_DISPATCH_FILTER_ALLOW;
};

class Ring : public support::BasicTest {
 public:
  bw::Queue small = gpu.queue(GetParam(), {.ring_bytes = 4096});
  support::Words counter = words(1);
};
ON_BOTH_PROTOCOLS(Ring);

TEST_P(Ring, CountsAHundredThousandDependentLaunches) {
  for (int i = 0; i < 100'000; ++i) small.launch(increment, {}, counter);
  small.wait();
  EXPECT_EQ(counter[0], 100'000);
}

TEST_P(Ring, ALaunchThatFindsRoomMakesNoAllocationOrSystemCall) {
  const auto other = words(64);
  for (int round = 0; round < 50; ++round) {
    const std::size_t before = allocations;
    {
      const NoSystemCalls guard;
      small.launch(increment, {}, counter);
      small.launch(increment, {}, counter.data());
      small.launch(store, {.items = 1 + round}, other, std::int8_t{5});
      small.launch(increment, {}, counter);
    }
    ASSERT_EQ(allocations, before);
    small.wait();
  }
  EXPECT_EQ(counter[0], 150);
}

TEST_P(Ring, KeepsEveryKindOfWorkInOrderAsItWraps) {
  const auto grid = words(64), vram = words(1, bw::Memory::device);
  const std::array kernels{module.kernel("place_in_grid"), module.kernel("sum_16_in_scratch")};
  bw::Graph graph;
  graph.launch(increment, {}, counter);
  const auto plan = small.prepare(graph);

  std::mt19937 random(1);
  std::uint32_t expected = 0;
  for (int step = 0; step < 3000; ++step) {
    switch (random() % 12) {
      case 0: small.launch(kernels[random() % 2], {.items = 1 + random() % 64}, grid); break;
      case 1: small.submit(plan), ++expected; break;
      case 2: small.after(small.fence()); break;
      case 3: small.timestamp(); break;
      case 4: small.submit(bw::pm4::Stream().nop(1 + std::uint32_t(random() % 400))); break;
      case 5: small.copy(vram, counter), small.fill(counter, 0), small.copy(counter, vram); break;
      case 6:
        if (random() % 8 != 0) break;
        small.wait();
        ASSERT_EQ(counter[0], expected);
        break;
      default: small.launch(increment, {}, counter), ++expected;
    }
  }
  small.wait();
  EXPECT_EQ(counter[0], expected);
}

}  // namespace

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
