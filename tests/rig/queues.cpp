#include "rig/queues.hpp"

#include <cstring>
#include <stdexcept>

namespace rig {
namespace {

constexpr u32 tmpring_size = Queue::scratch_waves | Queue::scratch_wave_bytes / 256 << 12;

void wait_for_room(const std::function<bool()>& has_room) {
  if (!eventually(has_room)) throw std::runtime_error("the ring stays full");
}

}  // namespace

Stream& Stream::packet(u32 opcode, std::initializer_list<u32> body) {
  dwords.push_back(3U << 30 | low_half(body.size() - 1) << 16 | opcode << 8);
  dwords.insert(dwords.end(), body);
  return *this;
}

Stream& Stream::set_sh(u32 offset, std::initializer_list<u32> values) {
  dwords.insert(dwords.end(), {3U << 30 | low_half(values.size()) << 16 | 0x7600, offset});
  dwords.insert(dwords.end(), values);
  return *this;
}

Stream& Stream::set_uconfig(u32 address, u32 value) {
  return packet(0x79, {address - 0xC000, value});
}

Stream& Stream::acquire(u32 gcr) { return packet(0x58, {0, ~0U, 0xFFFFFF, 0, 0, 10, gcr}); }

Stream& Stream::release(u64 address, u32 value, u32 event, bool interrupt) {
  const u32 selects = 1U << 29 | (interrupt ? 2U << 24 : 0);
  return packet(0x49, {event, selects, low_half(address), high_half(address), value, 0, value});
}

Stream& Stream::wait(u64 address, u32 value, bool offloaded) {
  return packet(
      0x3C, {0x15, low_half(address), high_half(address), value, ~0U, offloaded ? 0x80000004 : 4});
}

Stream& Stream::write(u64 address, u32 value) {
  return packet(0x37, {0x100500, low_half(address), high_half(address), value});
}

Stream& Stream::cond_exec(u64 address, u32 count) {
  return packet(0x22, {low_half(address), high_half(address), 0, count});
}

Stream& Stream::partial_flush() { return packet(0x46, {0x407}); }

Stream& Stream::call(u64 address, u32 count, u32 flags) {
  return packet(0x3F, {low_half(address), high_half(address), count | flags});
}

Stream& Stream::dispatch(const Sizes& grid, u32 initiator) {
  return packet(0x15, {grid[0], grid[1], grid[2], initiator});
}

Stream& Stream::append(const Stream& other) {
  dwords.insert(dwords.end(), other.dwords.begin(), other.dwords.end());
  return *this;
}

Stream Stream::in_buffer(Rig& rig, u32 flags) const {
  const Buffer buffer = rig.allocate(4 * dwords.size());
  std::ranges::copy(dwords, &buffer.at());
  return Stream().call(buffer.address, low_half(dwords.size()), flags);
}

Queue::Queue(Rig& rig, QueueFormat format, const std::function<void(sim::QueueConfig&)>& change)
    : rig(rig),
      ring(rig.allocate(16384)),
      control(rig.allocate(256)),
      save_area(rig.allocate(48 << 20)),
      scratch(rig.allocate(scratch_waves * scratch_wave_bytes * rig.profile.shader_engines,
                           Kind::cached)),
      fence_(make_signal(0)) {
  for (u64 slot = 0; slot < ring.bytes / 64 && format == QueueFormat::aql; ++slot)
    ring.at(16 * slot) = 1;
  control.at(0x88 / 4) = 0x80;
  control.at(0x8C / 4) = tmpring_size;
  control.at<u64>(0x90 / 8) = scratch.address | u64{1} << 62;
  control.at<u64>(0xA0 / 8) = scratch.address;
  control.at(0xB0 / 4) = scratch_wave_bytes / 64;
  control.at(0xB4 / 4) = 2;

  const u32 doorbell = rig.next_doorbell();
  config = {.format = format,
            .ring = ring.address,
            .ring_bytes = ring.bytes,
            .read_pointer = control.address + 0x80,
            .write_pointer = control.address + 0x38,
            .doorbell_id = doorbell,
            .doorbell = &rig.doorbells.at<u64>(doorbell),
            .eop_buffer = rig.allocate(4096).address,
            .save_area = save_area.address,
            .save_area_bytes = low_half(save_area.bytes),
            .control_stack_bytes = 0xA000};
  if (change) change(config);
  id = rig.gpu().add_queue(config);
}

void Queue::launch(const Launch& launch) {
  if (config.format == QueueFormat::aql) return submit(aql_dispatch(launch));
  const u64 word = fence_.address + 64;
  stream_.dwords.clear();
  stream_.wait(word, fences_).acquire(gcr::near | gcr::l2).append(dispatch(launch));
  submit(stream_.release(word, ++fences_));
}

bool Queue::finish(std::chrono::milliseconds limit) {
  fence_.store<u64>(1, 1);
  if (config.format == QueueFormat::aql) {
    submit(aql_barrier(3 | ordered, {}, fence_.address));
  } else {
    submit(Stream().release(fence_.address + 8, 0, event::write_back));
  }
  const auto passed = [&] {
    return config.format == QueueFormat::aql ? fence_.load<u64>(1) == 0 : fence_.load(2) == 0;
  };
  return eventually(passed, limit);
}

bool Queue::set_active(bool active, sim::Descriptor descriptor) {
  config.active = active;
  return rig.gpu().update_queue(id, config, descriptor);
}

Stream Queue::registers(const Launch& launch) const {
  const Kernel& kernel = launch.kernel;
  const u32 priv = rig.profile.has_cwsr_workaround() ? 1U << 20 : 0;
  const u32 trap_present = rig.is_gfx12() ? 0 : 1U << 6;
  const u32 lds_size = sim::units_of(512, kernel.lds_bytes) << 15;
  Stream stream;
  stream.dwords.reserve(64);
  stream.set_sh(0x207, {launch.group[0], launch.group[1], launch.group[2]})
      .set_sh(0x20C, {low_half(kernel.entry >> 8), high_half(kernel.entry >> 8)})
      .set_sh(0x210, {low_half(scratch.address >> 8), high_half(scratch.address >> 8),
                      kernel.rsrc1 | priv, kernel.rsrc2 | trap_present | lds_size})
      .set_sh(0x215, {0})
      .set_sh(0x218, {tmpring_size})
      .set_sh(0x21B, {0, 0, 0})
      .set_sh(0x228, {kernel.rsrc3})
      .set_sh(0x240, {low_half(launch.arguments), high_half(launch.arguments)});
  return stream;
}

u64 Queue::place(const Stream& stream) {
  const u64 size = ring.bytes / 4;
  const u64 unit = config.format == QueueFormat::sdma ? 4 : 1;
  wait_for_room([&] {
    const u64 read = unit == 4 ? read_pointer() / 4 : control.load(0x80 / 4);
    return (written_ - read) % size + stream.dwords.size() < size;
  });
  for (const u32 dword : stream.dwords) ring.at(written_++ % size) = dword;
  return written_ * unit;
}

void Queue::submit(const Stream& stream) {
  if (config.format == QueueFormat::aql) {
    const std::vector<u32> call = stream.in_buffer(rig).dwords;
    return submit(AqlPacket{1 << 16 | 0x100, call[0], call[1], call[2], call[3], 10});
  }
  const u64 pointer = place(stream);
  set_write_pointer(pointer);
  ring_doorbell(pointer);
}

Queue::AqlPacket Queue::aql_dispatch(const Launch& launch, u32 flags, u64 signal) {
  const Kernel& kernel = launch.kernel;
  return {2 | flags | 3 << 16,
          launch.group[0] | launch.group[1] << 16,
          launch.group[2],
          launch.items[0],
          launch.items[1],
          launch.items[2],
          kernel.private_bytes,
          kernel.lds_bytes,
          low_half(kernel.descriptor),
          high_half(kernel.descriptor),
          low_half(launch.arguments),
          high_half(launch.arguments),
          0,
          0,
          low_half(signal),
          high_half(signal)};
}

Queue::AqlPacket Queue::aql_barrier(u32 header, std::initializer_list<u64> dependencies,
                                    u64 signal) {
  AqlPacket packet{header};
  std::size_t next = 2;
  for (const u64 dependency : dependencies) {
    packet[next++] = low_half(dependency);
    packet[next++] = high_half(dependency);
  }
  packet[14] = low_half(signal);
  packet[15] = high_half(signal);
  return packet;
}

void Queue::submit(std::span<const AqlPacket> packets) {
  const u64 size = ring.bytes / sizeof(AqlPacket);
  wait_for_room([&] { return written_ + packets.size() - read_pointer() <= size; });
  for (const AqlPacket& packet : packets) {
    const u64 slot = written_++ % size * packet.size();
    std::copy(packet.begin() + 1, packet.end(), &ring.at(slot + 1));
    ring.store(slot, packet[0]);
  }
  set_write_pointer(written_);
  ring_doorbell(written_ - 1);
}

Buffer Queue::make_signal(u64 value) {
  const Buffer signal = rig.allocate(64);
  signal.at<u64>(0) = 1;
  signal.at<u64>(1) = value;
  return signal;
}

}  // namespace rig
