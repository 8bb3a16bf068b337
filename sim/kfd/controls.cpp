#include "controls.hpp"

#include <fmt/core.h>

#include <sstream>

#include "check/random.hpp"
#include "process.hpp"

namespace sim::kfd {
namespace {

/// Returns false for a line that is not a command.
bool carry_out(const std::string& line) {
  constexpr int last_errno = 4095;
  std::istringstream words(line);
  std::string command;
  std::uint32_t number = 0;
  if (!(words >> command)) return true;
  if (line.find('-') != std::string::npos || !(words >> number)) return false;

  if (command == "fail_ioctl" || command == "fail_mmap") {
    int error = 0;
    if (number != 0 && !(words >> error && error > 0 && error <= last_errno)) return false;
    controls().fail_call(command == "fail_ioctl" ? Call::ioctl : Call::mmap, number, error);
  } else if (command == "interrupt_ioctls") {
    controls().interrupt_ioctls(number);
  } else if (command == "evict_every_us") {
    Process::get().interrupts.evict_every(std::chrono::microseconds(number));
  } else if (command == "reset_gpu" && number < cards().size()) {
    Process& process = Process::get();
    const std::lock_guard lock(process.mutex);
    reset_gpu(process, process.devices[number]);
  } else {
    return false;
  }
  return true;
}

struct ControlFile : File {
  void flush(std::string_view written) override {
    std::istringstream lines(std::string(written.substr(std::min(done, written.size()))));
    done = written.size();
    for (std::string line; std::getline(lines, line);) {
      if (carry_out(line)) continue;
      fmt::print(stderr, "barewave sim: \"{}\" is not a control command\n", line);
      fail(EINVAL);
    }
  }

  std::size_t done = 0;
};

}  // namespace

void Controls::before(Call call) {
  Counter& calls = counter(call);
  const std::uint64_t number = ++calls.made;
  if (number == calls.failing) {
    ++injected_;
    fail(calls.error);
  }
  const std::uint64_t one_in = interrupt_one_in_;
  Random random(options().seed + (number << 32));
  if (call == Call::ioctl && one_in != 0 && random.one_in(one_in)) {
    ++injected_;
    fail(random.one_in(2) ? EINTR : EAGAIN);
  }
}

void Controls::fail_call(Call call, std::uint64_t nth, int error) {
  Counter& calls = counter(call);
  calls.error = error;
  calls.failing = nth == 0 ? 0 : calls.made + nth;
}

std::string Controls::counts() const {
  Process& process = Process::get();
  const std::lock_guard lock(process.mutex);
  std::uint64_t vram = 0;
  std::uint64_t evicted = 0;
  for (const Device& device : process.devices) {
    vram += vram_used(device.card);
    evicted += device.evicted_microseconds;
  }
  return fmt::format(
      "allocations {}\nqueues {}\nevents {}\nvram_bytes {}\ngtt_bytes {}\nioctls {}\nmmaps {}\n"
      "injected_failures {}\nevicted_us {}\n",
      process.allocations.size(), process.queues.size(), process.events.count(), vram, gtt_used(),
      ioctls_.made.load(), mmaps_.made.load(), injected_.load(), evicted);
}

Controls& controls() {
  static constinit Controls instance;
  return instance;
}

std::shared_ptr<File> open_control_file() { return std::make_shared<ControlFile>(); }

}  // namespace sim::kfd
