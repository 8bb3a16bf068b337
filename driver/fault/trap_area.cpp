#include "fault/trap_area.hpp"

#include <atomic>

namespace barewave::fault {
namespace {

/// A tag is a count of takes above the doorbell id. The count is never 0, which marks no record.
constexpr std::uint32_t one_take = TrapArea::doorbell_ids;
constexpr std::uint32_t ttmp11_debugger_attached = 1U << 23;

std::uint32_t load(std::uint32_t& word) {
  return std::atomic_ref(word).load(std::memory_order_acquire);
}

TrapRecord copy(TrapRecord& shared) {
  TrapRecord record{.pc_low = load(shared.pc_low),
                    .cause = load(shared.cause),
                    .exec_low = load(shared.exec_low),
                    .exec_high = load(shared.exec_high),
                    .hw_id1 = load(shared.hw_id1),
                    .hw_id2 = load(shared.hw_id2)};
  for (std::size_t i = 0; i < record.state.size(); ++i) record.state[i] = load(shared.state[i]);
  // Read last: a wave of another queue that takes over the slot clears the tag first.
  record.tag = load(shared.tag);
  return record;
}

}  // namespace

void TrapArea::initialize(bool self_attached) {
  for (std::uint32_t id = 0; id < doorbell_ids; ++id) tags[id] = one_take + id;
  debugger_mask = self_attached ? 0 : ttmp11_debugger_attached;
}

std::vector<TrapRecord> TrapArea::take_records(std::uint32_t doorbell_id) {
  const std::uint32_t tag = load(tags.at(doorbell_id));
  std::vector<TrapRecord> taken;
  for (TrapRecord& shared : records) {
    if (load(shared.tag) != tag) continue;
    const TrapRecord record = copy(shared);
    if (record.tag == tag) taken.push_back(record);
  }

  std::uint32_t next_tag = tag + one_take;
  if (next_tag < one_take) next_tag += one_take;
  std::atomic_ref(tags[doorbell_id]).store(next_tag, std::memory_order_release);
  return taken;
}

}  // namespace barewave::fault
