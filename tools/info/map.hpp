// Where on a GPU waves really run, found by launching a probe.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <barewave/device.hpp>

#include "inspect/wgp.hpp"

namespace barewave::tools {

/// How many waves each WGP ran. Every WGP of the chip is there.
using WaveMap = std::map<inspect::Wgp, std::uint32_t>;

/// Takes a hex number of any length, whose bit `n` allows CU `n`.
std::vector<std::uint32_t> parse_cu_mask(std::string_view text);

/// An empty mask allows every CU.
WaveMap map_waves(const Device& gpu, const std::vector<std::uint32_t>& cu_mask);

/// A row for each shader array and a column for each WGP.
std::string draw(const WaveMap& map);

}  // namespace barewave::tools
