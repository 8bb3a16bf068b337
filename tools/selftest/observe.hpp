// Sums up in a few words how a queue's work went wrong.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "cases.hpp"

namespace barewave::tools::selftest {

/// The grid in which selftest.c's kernels have their chosen work-item.
inline constexpr Launch grid{.items = {256}, .group = {64}};
/// How that work-item appears in a summary.
inline constexpr std::string_view chosen = "group 2 lane 5";

/// How long work may take before it counts as hung, and how soon work that must hang is looked at.
inline constexpr std::chrono::milliseconds patience{3000};
inline constexpr std::chrono::milliseconds glance{250};

std::string names(const std::vector<Exception>& exceptions);
/// The summary of `what` having happened to the chosen work-item.
std::string located(std::string_view what);
std::string located(Exception exception);
/// The summary of the chosen work-item's abort.
std::string aborted(const Setting& setting);

/// Waits, prints any report, and sums it up. Work that times out is cancelled. Throws if the queue
/// should then take work, and does not.
std::string observe(Bench& bench, std::string_view kernel, std::chrono::milliseconds limit);

}  // namespace barewave::tools::selftest
