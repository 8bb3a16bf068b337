// What the inspecting subcommands share.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "inspect/finding.hpp"
#include "report.hpp"

namespace barewave::tools {

/// The family that a `--gpu` option names. Nothing for an empty option.
std::optional<Family> parse_family(const std::string& option);

/// Hands a file to `receive` piece by piece. An empty path or "-" is standard input.
void read_input(const std::string& path, const std::function<void(std::string_view)>& receive);

/// JSON numbers cannot hold every address, and masks read better in hex.
std::string in_hex(std::uint64_t value);

Json to_json(const inspect::RegisterValue& entry);
Json to_json(const inspect::Finding& finding);
Json to_json(const inspect::Diagnosis& diagnosis);

}  // namespace barewave::tools
