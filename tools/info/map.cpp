#include "info/map.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "fail.hpp"
#include "probe_kernels.hpp"

namespace barewave::tools {

std::vector<std::uint32_t> parse_cu_mask(std::string_view text) {
  constexpr std::size_t digits_per_word = 8;
  auto digits = text;
  if (digits.starts_with("0x") || digits.starts_with("0X")) digits.remove_prefix(2);
  if (digits.empty() || digits.find_first_not_of("0123456789abcdefABCDEF") != digits.npos) {
    fail("--cu-mask takes a hex number with a bit for each CU, such as 0xfff, not '{}'", text);
  }
  std::vector<std::uint32_t> words;
  while (!digits.empty()) {
    const auto lowest = digits.substr(digits.size() - std::min(digits.size(), digits_per_word));
    std::from_chars(lowest.begin(), lowest.end(), words.emplace_back(), 16);
    digits.remove_suffix(lowest.size());
  }
  return words;
}

WaveMap map_waves(const Device& gpu, const std::vector<std::uint32_t>& cu_mask) {
  constexpr std::size_t lanes = 32;
  constexpr auto patience = std::chrono::seconds(10);

  WaveMap map;
  for (const auto& wgp : inspect::list_wgps(gpu.info())) map[wgp] = 0;

  // Enough waves to take every slot. WaveSlot is laid out as the device header's bw_slot.
  const auto slots =
      gpu.alloc<WaveSlot>(map.size() * inspect::simds_per_wgp * inspect::waves_per_simd);
  auto queue = gpu.queue(Protocol::aql, {.cu_mask = cu_mask});
  queue.launch(gpu.load(probe_kernels).kernel("probe"),
               {.items = {slots.size() * lanes}, .group = {lanes}}, slots);
  queue.wait(patience);
  for (const WaveSlot& slot : slots) ++map[{slot.shader_engine, slot.shader_array, slot.wgp}];
  return map;
}

std::string draw(const WaveMap& map) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> rows;
  std::uint32_t columns = 0;
  std::size_t used = 0;
  std::size_t total = 0;
  for (const auto& [wgp, waves] : map) {
    constexpr std::size_t width = 6;
    std::string& row = rows[{wgp.engine, wgp.array}];
    row.resize(wgp.index * width, ' ');
    row += fmt::format("{:>{}}", waves == 0 ? "." : std::to_string(waves), width);
    columns = std::max(columns, wgp.index + 1);
    if (waves != 0) ++used;
    total += waves;
  }

  auto text =
      fmt::format("  A probe's {} waves ran on {} of {} WGPs:\n         ", total, used, map.size());
  for (std::uint32_t index = 0; index < columns; ++index) text += fmt::format("  WGP{}", index);
  for (const auto& [array, row] : rows) {
    text += fmt::format("\n  SE{} SA{}{}", array.first, array.second, row);
  }
  return text + '\n';
}

}  // namespace barewave::tools
