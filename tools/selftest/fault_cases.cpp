#include <fmt/core.h>

#include <bit>
#include <chrono>

#include "cases.hpp"

namespace barewave::tools::selftest {
namespace {

using namespace std::chrono_literals;
using Word = std::uint32_t;

constexpr Launch grid{.items = {256}, .group = {64}};
/// How selftest.c's chosen work-item appears in a report.
constexpr std::string_view chosen = "group 2 lane 5";

/// How long work may take before it counts as hung, and how soon work that must hang is looked at.
constexpr std::chrono::milliseconds patience = 3s;
constexpr std::chrono::milliseconds glance = 250ms;

std::string names(const std::vector<Exception>& exceptions) {
  std::string text;
  for (const Exception exception : exceptions) {
    text += fmt::format("{}{}", text.empty() ? "" : "+", name(exception));
  }
  return text;
}

std::string place(const std::vector<Wave>& waves, std::string_view kernel) {
  if (waves.size() != 1) return fmt::format("{} waves", waves.size());
  const Wave& wave = waves.front();
  if (!wave.location || wave.location->function != kernel) return fmt::format("pc {:#x}", wave.pc);
  if (!std::has_single_bit(wave.exec)) return fmt::format("exec {:#x}", wave.exec);
  return fmt::format("group {} lane {}", wave.workgroup[0], std::countr_zero(wave.exec));
}

std::string summary(const Fault& fault, std::string_view kernel, bool handler_runs) {
  if (const auto& page_fault = fault.memory_fault()) {
    return fmt::format("page {:#x}{}", page_fault->page, fault.recoverable() ? "" : ", GPU lost");
  }
  if (fault.reset()) return "GPU reset";

  std::string codes = names(fault.exceptions());
  if (fault.kernel() != kernel) return fmt::format("{} in \"{}\"", codes, fault.kernel());
  if (!fault.assertions().empty()) {
    const Assertion& assertion = fault.assertions().front();
    return fmt::format("{}, assert in group {} lane {}", codes, assertion.workgroup[0],
                       assertion.item[0]);
  }
  if (kernel.empty() || !handler_runs) return codes;
  return fmt::format("{}, {}", codes, place(fault.waves(), kernel));
}

void require_working_queue(Bench& bench) {
  const auto value = bench.gpu.alloc<Word>(1);
  bench.queue.launch(bench.kernels.kernel("add"), {}, value, 1);
  bench.queue.wait(patience);
  if (value[0] != 1) throw Error("the queue lost a launch after recovering");
}

/// Waits, prints any report, and sums it up.
std::string observe(Bench& bench, std::string_view kernel, std::chrono::milliseconds limit) {
  std::string seen = "no fault";
  try {
    bench.queue.wait(limit);
  } catch (const Fault& fault) {
    fmt::print("{}\n", fault.what());
    seen = summary(fault, kernel, bench.gpu.runs_trap_handler());
    if (!fault.recoverable()) return seen;
  } catch (const Timeout& timeout) {
    fmt::print("{}\n", timeout.what());
    seen = "timeout, " + place(timeout.waves(), kernel);
    bench.queue.cancel();
  }
  require_working_queue(bench);
  return seen;
}

/// A case that launches `kernel` with a zeroed buffer and `rest`, if it takes arguments.
template <class... Rest>
auto launching(std::string_view kernel, std::chrono::milliseconds limit, Launch launch,
               Rest... rest) {
  return [=](Bench& bench) {
    const Kernel code = bench.kernels.kernel(kernel);
    const auto zeros = bench.gpu.alloc<Word>(grid.items.x);
    if (code.info().parameters.empty()) {
      bench.queue.launch(code, launch);
    } else {
      bench.queue.launch(code, launch, zeros, rest...);
    }
    return observe(bench, kernel, limit);
  };
}

/// A case that sends a dispatch packet with one dword replaced.
Case bad_dispatch(std::string name, Exception expected, std::size_t dword, Word value) {
  const auto run = [=](Bench& bench) {
    const auto arguments = bench.gpu.alloc<Word>(128);
    aql::Packet packet = aql::encode(
        aql::Dispatch{.descriptor_address = bench.kernels.kernel("traps").descriptor_address(),
                      .argument_address = arguments.address()});
    packet.dwords.at(dword) = value;
    bench.queue.submit(packet);
    return observe(bench, "", patience);
  };
  return {std::move(name), names({expected}), run, Risk::reset};
}

std::string located(std::string_view what) { return fmt::format("{}, {}", what, chosen); }
std::string located(Exception exception) { return located(name(exception)); }

constexpr std::uint64_t beyond_48_bits = 0x0100'0000'0000'0000;

std::vector<Case> cases_with_handler() {
  Launch trapping_division = grid;
  trapping_division.math_traps = MathTraps::divide_by_zero;
  return {
      {"abort", located(Exception::wave_abort), launching("aborts", patience, grid)},
      {"trap", located(Exception::wave_trap), launching("traps", patience, grid)},
      {"math", located(Exception::wave_math_error),
       launching("divides", patience, trapping_division)},
      {"illegal", located(Exception::wave_illegal_instruction),
       launching("illegal", patience, grid)},
      {"aperture", located(Exception::wave_aperture_violation),
       launching("loads", patience, grid, beyond_48_bits)},
  };
}

std::vector<Case> cases_without_handler() {
  return {
      {"abort", names({Exception::wave_abort}), launching("aborts", patience, grid)},
      {"trap", "no fault", launching("traps", patience, grid)},
      {"illegal", located("timeout"), launching("illegal", glance, grid), Risk::reset},
      {"aperture", located("timeout"), launching("loads", glance, grid, beyond_48_bits),
       Risk::reset},
  };
}

}  // namespace

std::vector<Case> fault_cases(const Setting& setting) {
  std::vector<Case> cases = setting.handler_runs ? cases_with_handler() : cases_without_handler();
  cases.push_back({"assert", fmt::format("wave_abort, assert in {}", chosen),
                   launching("asserts", patience, grid)});
  cases.push_back({"debugtrap", "no fault", launching("debugtrap", patience, grid)});
  cases.push_back({"hang", located("timeout"), launching("spins", glance, grid)});
  cases.push_back({"page-fault", "page 0x1000, GPU lost",
                   launching("loads", patience, grid, 0x1234), Risk::reset});

  if (setting.protocol == Protocol::aql) {
    constexpr std::size_t group_size_dword = 1;
    constexpr std::size_t lds_bytes_dword = 7;
    cases.push_back(bad_dispatch("bad-group", Exception::packet_workgroup_size_invalid,
                                 group_size_dword, 1 << 16 | 2048));
    cases.push_back(
        bad_dispatch("bad-lds", Exception::packet_lds_size_invalid, lds_bytes_dword, 1 << 20));
  }
  return cases;
}

}  // namespace barewave::tools::selftest
