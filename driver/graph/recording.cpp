#include "graph/recording.hpp"

#include "dispatch/arguments.hpp"
#include "dispatch/limits.hpp"
#include "fail.hpp"

namespace barewave::graph {

using detail::Access;
using detail::Argument;

RecordedLaunch::RecordedLaunch(const Kernel& handle, const Launch& launch,
                               std::span<const Argument> arguments)
    : kernel_(handle),
      launch_(launch),
      packed_(kernel().explicit_bytes + detail::argument_piece_bytes) {
  kernel().device().require_own_process();
  // Refuse a wrong size here, where the caller can tell which launch it was.
  dispatch::require_fit(kernel(), launch_);
  dispatch::scratch_wave_bytes(kernel(), 0);
  for (const ParameterInfo& parameter : dispatch::parameters_for(kernel(), arguments)) {
    slots_.push_back({parameter.kind, parameter.offset, parameter.size});
    set(slots_.size() - 1, arguments[slots_.size() - 1]);
  }
}

bool RecordedLaunch::set(std::size_t index, const Argument& argument) {
  if (index >= slots_.size()) {
    fail("kernel {} has {} arguments, so none has index {}", kernel().info.name, slots_.size(),
         index);
  }
  Slot& slot = slots_[index];
  const ParameterInfo inferred{.offset = slot.offset, .size = slot.size};
  const bool is_described = kernel().code.has_metadata;
  dispatch::store_argument(packed_.data(), kernel(),
                           is_described ? kernel().info.parameters[index] : inferred, index,
                           argument);

  const bool was_address = slot.is_address;
  const detail::Region* const region = argument.region;
  const bool names_memory = slot.kind == ParameterInfo::Kind::pointer ||
                            argument.kind == Argument::Kind::pointer || region != nullptr;
  slot.is_address = names_memory && argument.bits != 0;
  slot.access = argument.access;
  slot.range = {argument.bits, argument.bits + (region != nullptr ? region->bytes : 0)};
  slot.owner = region != nullptr ? region->owner : nullptr;
  // A plan's arguments lie where the reclaimer cannot look for them.
  if (region != nullptr) region->note_address_taken();
  return was_address || slot.is_address;
}

Footprint RecordedLaunch::footprint() const {
  Footprint footprint{.order = launch_.order};
  bool declares_any = false;
  for (const Slot& slot : slots_) {
    if (!slot.is_address) continue;
    if (slot.access == Access::undeclared) {
      footprint.touches_anything = true;
    } else {
      declares_any = true;
      auto& ranges = slot.access == Access::read ? footprint.reads : footprint.writes;
      if (slot.range.begin != slot.range.end) ranges.push_back(slot.range);
    }
  }
  // Such a kernel can only work on globals, or on addresses hidden in its values.
  if (!declares_any) footprint.touches_anything = true;
  return footprint;
}

}  // namespace barewave::graph
