#include "memory/copy_engine.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <vector>

#include "device/backoff.hpp"
#include "packets/sdma.hpp"

namespace barewave::memory {
namespace {

constexpr std::size_t ring_bytes = 256 << 10;
constexpr std::size_t staging_bytes = 8 << 20;
/// Several fit in staging at once, so the CPU fills one while the engine moves another.
constexpr std::size_t chunk_bytes = 2 << 20;
constexpr std::size_t chunk_alignment = 256;
constexpr std::size_t seed_bytes = 64 << 10;

/// The dword that repeats like `pattern`, if there is one.
std::optional<std::uint32_t> as_repeating_dword(std::span<const std::byte> pattern) {
  std::array<std::byte, 4> dword{};
  for (std::size_t index = 0; index < 4 * pattern.size(); ++index) {
    const std::byte next = pattern[index % pattern.size()];
    if (index >= dword.size() && dword[index % 4] != next) return std::nullopt;
    dword[index % 4] = next;
  }
  return std::bit_cast<std::uint32_t>(dword);
}

}  // namespace

CopyEngine::CopyEngine(const device::Gpu& gpu, std::function<void()> check_health)
    : fence_has_system_bit_(gpu.target.generation.sdma_fence_has_system_bit),
      check_health_(std::move(check_health)),
      ticket_page_(kfd::Block::allocate(gpu.kfd, sizeof last_ticket_, kfd::Placement::system)),
      staging_(kfd::Block::allocate(gpu.kfd, staging_bytes, kfd::Placement::system)),
      queue_(gpu.kfd, kfd::QueueType::sdma,
             {.ring = kfd::Block::allocate(gpu.kfd, ring_bytes, kfd::Placement::system),
              .pointers = kfd::Block::pointer_page(gpu.kfd)}) {}

template <std::size_t Size>
void CopyEngine::emit(const std::array<std::uint32_t, Size>& packet) {
  // No packet may straddle the end of the ring.
  const std::size_t to_end = ring_bytes - ring_position_ % ring_bytes;
  const std::size_t padding = to_end < sizeof packet ? to_end : 0;
  const std::uint64_t end = ring_position_ + padding + sizeof packet;
  const auto has_room = [&] { return end - queue_.read_pointer() < ring_bytes; };
  if (!has_room()) {
    publish();
    wait_until(has_room);
  }

  const kfd::Block& ring = queue_.memory().ring;
  std::memset(ring.data(ring_position_ % ring_bytes), 0, padding);
  std::memcpy(ring.data((ring_position_ + padding) % ring_bytes), packet.data(), sizeof packet);
  ring_position_ = end;
}

void CopyEngine::publish() {
  if (queue_.write_pointer() != ring_position_)
    queue_.doorbell().ring(ring_position_, ring_position_);
}

void CopyEngine::begin_transfer() {
  emit(sdma::cache_control(sdma::CacheAction::write_back_and_invalidate));
}

void CopyEngine::end_transfer() {
  emit(sdma::cache_control(sdma::CacheAction::write_back));
  emit(sdma::fence(ticket_page_.address(), last_ticket_ + 1, fence_has_system_bit_));
  ++last_ticket_;
  publish();
}

void CopyEngine::hold_until_zero(std::uint64_t address) { emit(sdma::poll(address, 0)); }

void CopyEngine::write_zero(std::uint64_t address) {
  emit(sdma::fence(address, 0, fence_has_system_bit_));
  publish();
}

void CopyEngine::copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) {
  begin_transfer();
  for (std::uint64_t done = 0; done < bytes; done += sdma::max_packet_bytes) {
    emit(sdma::copy(to + done, from + done, std::min(bytes - done, sdma::max_packet_bytes)));
  }
  end_transfer();
}

void CopyEngine::fill(std::uint64_t to, std::uint64_t bytes, std::span<const std::byte> pattern) {
  if (const auto dword = as_repeating_dword(pattern); dword && to % 4 == 0 && bytes % 4 == 0) {
    begin_transfer();
    for (std::uint64_t done = 0; done < bytes; done += sdma::max_packet_bytes) {
      emit(sdma::fill(to + done, *dword, std::min(bytes - done, sdma::max_packet_bytes)));
    }
    end_transfer();
    return;
  }

  // The engine fills only with dwords, so upload the start and keep doubling it.
  std::vector<std::byte> seed;
  while (seed.size() < std::min<std::uint64_t>(bytes, seed_bytes)) {
    seed.insert(seed.end(), pattern.begin(), pattern.end());
  }
  upload(to, seed);
  for (std::uint64_t done = seed.size(); done < bytes; done *= 2) {
    copy(to + done, to, std::min(done, bytes - done));
  }
}

void CopyEngine::upload(std::uint64_t to, std::span<const std::byte> from) {
  for (std::size_t done = 0; done < from.size(); done += chunk_bytes) {
    const std::size_t bytes = std::min(from.size() - done, chunk_bytes);
    const std::uint64_t position = reserve_staging(bytes);
    std::memcpy(staging_.data(position % staging_bytes), &from[done], bytes);
    copy(to + done, staging_.address() + position % staging_bytes, bytes);
    chunks_.push_back({position, last_ticket_, {}});
  }
}

void CopyEngine::download(std::span<std::byte> to, std::uint64_t from) {
  for (std::size_t done = 0; done < to.size(); done += chunk_bytes) {
    const std::size_t bytes = std::min(to.size() - done, chunk_bytes);
    const std::uint64_t position = reserve_staging(bytes);
    copy(staging_.address() + position % staging_bytes, from + done, bytes);
    chunks_.push_back({position, last_ticket_, to.subspan(done, bytes)});
    ++pending_downloads_;
  }
}

std::uint64_t CopyEngine::reserve_staging(std::size_t bytes) {
  std::uint64_t position = arch::round_up(staging_position_, chunk_alignment);
  if (position % staging_bytes + bytes > staging_bytes) {
    position = arch::round_up(position, staging_bytes);
  }
  wait_until([&] {
    deliver_arrived();
    return chunks_.empty() || position + bytes - chunks_.front().position <= staging_bytes;
  });
  staging_position_ = position + bytes;
  return position;
}

bool CopyEngine::has_reached(std::uint32_t ticket) const {
  const std::uint32_t written = kfd::load_from_gpu(*ticket_page_.data<std::uint32_t>());
  // The difference stays right when the tickets wrap.
  return static_cast<std::int32_t>(written - ticket) >= 0;
}

void CopyEngine::deliver_arrived() {
  for (; !chunks_.empty() && has_reached(chunks_.front().ticket); chunks_.pop_front()) {
    const Chunk& chunk = chunks_.front();
    if (chunk.destination.empty()) continue;
    std::memcpy(chunk.destination.data(), staging_.data(chunk.position % staging_bytes),
                chunk.destination.size());
    --pending_downloads_;
  }
}

void CopyEngine::finish() {
  wait_until([&] {
    const bool finished = has_reached(last_ticket_);
    deliver_arrived();
    return finished;
  });
}

bool CopyEngine::will_write(std::span<const std::byte> bytes) const {
  const std::uint64_t begin = kfd::address_of(bytes.data());
  return pending_downloads_ != 0 && std::ranges::any_of(chunks_, [&](const Chunk& chunk) {
           const std::uint64_t destination = kfd::address_of(chunk.destination.data());
           return destination < begin + bytes.size() &&
                  begin < destination + chunk.destination.size();
         });
}

void CopyEngine::wait_until(const std::function<bool()>& done) {
  if (device::spin_briefly(done)) return;
  const auto start = device::Clock::now();
  while (!done()) {
    check_health_();
    device::back_off(device::Clock::now() - start);
  }
}

}  // namespace barewave::memory
