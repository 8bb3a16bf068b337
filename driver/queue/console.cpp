#include "queue/console.hpp"

#include <algorithm>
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

void Console::follow(const std::weak_ptr<Console>& other) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(followed_, [wanted = other.lock()](const std::weak_ptr<Console>& known) {
    return known.expired() || known.lock() == wanted;
  });
  followed_.push_back(other);
}

// Queues may follow each other, so only one lock is held at a time.
void Console::drain() {
  Consoles found;
  drain_own(found);
  for (std::size_t next = 0; next < found.size(); ++next) found[next]->drain_own(found);
}

void Console::drain_own(Consoles& found) {
  const std::scoped_lock lock(mutex_);
  if (log_) text_ += log_->take_text();
  for (const std::weak_ptr<Console>& followed : followed_) {
    auto other = followed.lock();
    if (other && std::ranges::count(found, other) == 0) found.push_back(std::move(other));
  }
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
