#include "check/report.hpp"

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

#include "machine/options.hpp"

namespace sim {
namespace {

std::string line(std::string_view label, std::string_view text) {
  return text.empty() ? "" : "  " + std::string(label) + std::string(text) + "\n";
}

std::string text_of(const Report& report) {
  return std::string(report.rule) + "\n" + line("what:  ", report.what) +
         line("where: ", report.where) + line("fix:   ", report.fix);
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
  exit_with("barewave sim: broken rule: " + text_of(report) +
            line("seed:  ", std::to_string(seed)));
}

void warn(const Report& report) {
  static std::mutex mutex;
  static auto* const warned = new std::set<std::string_view>;
  const std::lock_guard lock(mutex);
  if (!warned->insert(report.rule).second) return;
  std::fputs(("barewave sim: warning: " + text_of(report)).c_str(), stderr);
}

void fail_unimplemented(std::string_view what, std::string_view where) {
  exit_with("barewave sim: not simulated: " + std::string(what) + "\n" + line("where: ", where));
}

}  // namespace sim
