#include "queue/console.hpp"

#include <utility>

namespace barewave::queue {

std::uint64_t Console::open(detail::DeviceState& device, Deadline deadline,
                            const memory::CopyEngine::Check& check) {
  memory_ = device.allocate_block(loader::log_bytes, kfd::Placement::system, deadline);
  counters_ = device.allocate_block(loader::log_counter_bytes, device.upload_placement(), deadline);
  device.upload(counters_, std::array<std::byte, loader::log_counter_bytes>{}, check);

  const std::scoped_lock lock(mutex_);
  log_.emplace(std::span(memory_.data(), loader::log_bytes), counters_.address());
  return memory_.address();
}

void Console::drain() {
  const std::scoped_lock lock(mutex_);
  if (log_) text_ += log_->take_text();
}

std::string Console::take_text() {
  drain();
  const std::scoped_lock lock(mutex_);
  return std::exchange(text_, {});
}

std::vector<Assertion> Console::assertions() {
  const std::scoped_lock lock(mutex_);
  return log_ ? log_->assertions() : std::vector<Assertion>();
}

void Console::recover() {
  const std::scoped_lock lock(mutex_);
  if (log_) log_->recover();
}

}  // namespace barewave::queue
