#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace barewave::tools::selftest {

struct ChildResult {
  std::string output;   ///< Standard output and standard error together.
  std::string trouble;  ///< How it ended, unless it exited with status 0.
};

/// Runs this program again with other arguments, and kills it at the limit.
ChildResult run_child(std::vector<std::string> arguments, std::chrono::seconds limit);

}  // namespace barewave::tools::selftest
