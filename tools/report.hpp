// Output shared by the subcommands that report.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

namespace barewave::tools {

using Json = nlohmann::ordered_json;

/// The version of every JSON report's layout.
inline constexpr int report_format = 1;

/// Prints a report under its format number. Bytes that are not UTF-8 become U+FFFD.
inline void print_json(const Json& fields) {
  Json report{{"format", report_format}};
  report.update(fields);
  fmt::print("{}\n", report.dump(2, ' ', false, Json::error_handler_t::replace));
}

inline void write_file(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

}  // namespace barewave::tools
