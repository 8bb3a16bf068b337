#pragma once

#include <sys/wait.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>

struct Outcome {
  int status = 0;
  std::string output;  ///< Standard output and standard error.

  nlohmann::json json() const { return nlohmann::json::parse(output); }
};

/// Runs the command with arguments as a shell would read them.
inline Outcome barewave_command(const std::string& arguments) {
  Outcome outcome;
  const auto line = "'" BAREWAVE_COMMAND "' 2>&1 " + arguments;
  std::FILE* pipe = popen(line.c_str(), "r");  // NOLINT(bugprone-command-processor)
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) {
    outcome.output += static_cast<char>(letter);
  }
  const int status = pclose(pipe);
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return outcome;
}
