#include "loader/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include <barewave/device/layouts.h>

#include "arch/bits.hpp"
#include "loader/printf.hpp"

namespace barewave::loader {
namespace {

constexpr std::uint64_t word_bytes = sizeof(std::uint64_t);

static_assert(sizeof(bw_log) % word_bytes == 0 && sizeof(bw_log) + log_ring_bytes <= log_bytes);
static_assert(sizeof(bw_log_counters) <= log_counter_bytes);

std::string text_of(const char (&field)[BW_ASSERTION_TEXT_BYTES]) {
  return {field, strnlen(field, sizeof field)};
}

/// A stray store may have damaged the record, so its count is not trusted.
std::string format_record(std::span<const std::uint64_t> body) {
  const auto arguments = body.subspan(1, std::min<std::uint64_t>(body[0], body.size() - 1));
  const auto strings = std::as_bytes(body.subspan(1 + arguments.size()));
  return format_printf({reinterpret_cast<const char*>(strings.data()), strings.size()}, arguments);
}

}  // namespace

Log::Log(std::span<std::byte> memory, std::uint64_t counters)
    : header_(new(memory.data()) bw_log{
          .magic = BW_LOG_MAGIC, .counters = counters, .ring_bytes = log_ring_bytes}),
      ring_(reinterpret_cast<std::uint64_t*>(header_ + 1)) {}

std::uint64_t& Log::word_at(std::uint64_t position) {
  return ring_[position % log_ring_bytes / word_bytes];
}

bool Log::read_record() {
  const std::uint64_t opening = std::atomic_ref(word_at(position_)).load(std::memory_order_acquire);
  const std::uint64_t size = arch::low_dword(opening);
  if (arch::high_dword(opening) != BW_LOG_TAG(position_) || size % word_bytes != 0 ||
      size < 2 * word_bytes || size > log_ring_bytes) {
    return false;
  }
  // Zeroing keeps old contents from passing for a record on a later lap.
  std::vector<std::uint64_t> record(size / word_bytes);
  for (std::uint64_t& word : record) {
    word = std::exchange(word_at(position_), 0);
    position_ += word_bytes;
  }
  text_ += format_record(std::span(record).subspan(1));
  return true;
}

std::string Log::take_text() {
  while (read_record()) continue;
  std::atomic_ref(header_->consumed).store(position_, std::memory_order_release);

  const std::uint64_t drops = std::atomic_ref(header_->dropped).load(std::memory_order_relaxed);
  if (drops > reported_drops_) {
    if (!text_.empty() && !text_.ends_with('\n')) text_ += '\n';
    text_ += fmt::format("[barewave: printf overflow: at least {} messages found the log full]\n",
                         drops - reported_drops_);
    reported_drops_ = drops;
  }
  return std::exchange(text_, {});
}

std::vector<Assertion> Log::assertions() const {
  std::vector<Assertion> found;
  for (bw_assertion& slot : header_->assertions) {
    if (std::atomic_ref(slot.complete).load(std::memory_order_acquire) == 0) continue;
    found.push_back({.message = text_of(slot.message),
                     .file = text_of(slot.file),
                     .line = slot.line,
                     .workgroup = std::to_array(slot.workgroup),
                     .item = std::to_array(slot.item),
                     .pc = slot.pc});
  }
  return found;
}

void Log::recover() {
  // No wave can have claimed more than one lap.
  for (const std::uint64_t end = position_ + log_ring_bytes; position_ < end;) {
    if (read_record()) continue;
    word_at(position_) = 0;
    position_ += word_bytes;
  }
  std::ranges::fill(header_->assertions, bw_assertion{});
  header_->first_assertion += std::uint64_t{1} << 32;  // Past every wave that asked for a slot.
  std::atomic_ref(header_->consumed).store(position_, std::memory_order_release);
}

}  // namespace barewave::loader
