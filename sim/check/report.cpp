#include "check/report.hpp"

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "machine/options.hpp"

namespace sim {
namespace {

std::string line(std::string_view label, std::string_view text) {
  return text.empty() ? "" : "  " + std::string(label) + std::string(text) + "\n";
}

// Exit handlers would wait for the GPU that has just stopped, so they are skipped.
[[noreturn]] void exit_with(const std::string& text) {
  static std::mutex first_report_wins;
  const std::lock_guard lock(first_report_wins);
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
  std::fflush(stderr);
  std::_Exit(broken_rule_status);
}

}  // namespace

void fail(const Report& report, std::uint64_t seed) {
  exit_with("barewave sim: broken rule: " + std::string(report.rule) + "\n" +
            line("what:  ", report.what) + line("where: ", report.where) +
            line("fix:   ", report.fix) + line("seed:  ", std::to_string(seed)));
}

void fail_unimplemented(std::string_view what, std::string_view where) {
  exit_with("barewave sim: not simulated: " + std::string(what) + "\n" + line("where: ", where));
}

}  // namespace sim
