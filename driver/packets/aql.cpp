#include "packets/aql.hpp"

#include <algorithm>
#include <limits>

#include "fail.hpp"

namespace barewave::aql {

Packet encode(const Dispatch& dispatch) {
  constexpr std::uint32_t most = std::numeric_limits<std::uint16_t>::max();
  const std::uint32_t side = std::max({dispatch.group.x, dispatch.group.y, dispatch.group.z});
  if (side > most) fail("an AQL packet holds workgroup sizes up to {}, not {}", most, side);
  return packet(dispatch);
}

Packet encode(const Barrier& barrier) { return packet(barrier); }

Packet encode(const Pm4Buffer& buffer) {
  pm4::require_indirect_buffer(buffer.address, buffer.dwords);
  return packet(buffer);
}

}  // namespace barewave::aql
