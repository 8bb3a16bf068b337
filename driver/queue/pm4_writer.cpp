// A launch on a PM4 queue, as the packets it sends:
//
//   SET_SH_REG ...    the registers that differ from the last launch, if any
//   WAIT_REG_MEM      until the previous work's number has been written; not for Order::any
//   ACQUIRE_MEM       drop what the scalar and vector caches hold
//   SET_SH_REG x 2    the restart registers, and the arguments' address
//   DISPATCH_DIRECT
//   RELEASE_MEM       write this work's number when its waves have ended

#include <algorithm>
#include <cstring>

#include "fail.hpp"
#include "packets/pm4.hpp"
#include "queue/shader_registers.hpp"
#include "queue/writer.hpp"

namespace barewave::queue {
namespace {

using pm4::put;
using pm4::Release;

struct LaunchPackets {
  pm4::Dwords<8> acquire = pm4::acquire_mem(pm4::Caches::above_l2);
  DispatchPackets dispatch;
  pm4::Dwords<8> release{};
};

constexpr std::size_t dword_bytes = sizeof(std::uint32_t);
constexpr std::size_t launch_dwords = sizeof(LaunchPackets) / dword_bytes;
constexpr std::size_t argument_index =
    (offsetof(LaunchPackets, dispatch) + offsetof(DispatchPackets, argument_low)) / dword_bytes + 2;
constexpr std::size_t number_index =
    offsetof(LaunchPackets, release) / dword_bytes + pm4::release_value_index;

constexpr std::size_t longest_wait_dwords = 7;
constexpr std::size_t unit_dwords = longest_wait_dwords + launch_dwords;
constexpr std::uint64_t units_for_registers =
    arch::divide_up(ShaderRegisters::max_dwords, unit_dwords);

class Pm4Writer final : public Writer {
 public:
  Pm4Writer(Timeline& timeline, Barrier barrier)
      : Writer(timeline),
        ring_(memory_.ring.data<std::uint32_t>()),
        ring_mask_(memory_.ring.size() / dword_bytes - 1),
        write_back_(timeline.device->gpu.target.generation.has_metadata_cache_flush
                        ? Release::WriteBack::l2_and_metadata
                        : Release::WriteBack::l2) {
    static_assert(units_for_registers < units_for_bookkeeping);
    launch_.release = release_number(0);
    const std::uint32_t* const wait_end =
        barrier == Barrier::partial_flush
            ? put(wait_.data(), pm4::cs_partial_flush())
            : put(wait_.data(),
                  pm4::wait_reg_mem(completion_.word_address(), pm4::Compare::equal, 0));
    barrier_dwords_ = static_cast<std::size_t>(wait_end - wait_.data());
    // Nothing writes these again, so that a profiler's setting lasts.
    advance_to(put(cursor(), pm4::set_sh_reg(pm4::Register::pipelinestat_enable, 0, 0)));
  }

  void end_launch() noexcept override {
    copy_hidden_arguments();
    const std::uint64_t previous = submitted_;
    const std::uint64_t number = previous + 1;
    const std::uint32_t arguments = arch::low_dword(kfd::address_of(arguments_));
    const std::size_t wait_dwords = std::exchange(next_wait_dwords_, repeat_wait_dwords_);
    std::uint32_t* out = cursor();
    const std::uint64_t position = position_ += wait_dwords + launch_dwords;

    // The longest wait is always written, and the launch covers what is not wanted of it.
    put(out, wait_);
    out[pm4::wait_value_index] = arch::low_dword(previous);
    out += wait_dwords;
    std::memcpy(out, &launch_, sizeof launch_);
    out[argument_index] = arguments;
    std::memcpy(&out[number_index], &number, sizeof number);

    count_submitted(number);
    doorbell_.ring(position, position);
  }

  void signal(aql::Signal& signal, std::int64_t value, Timeline::Wake wake) override {
    const std::uint64_t number = begin_work({}, units_for_bookkeeping);
    std::uint32_t* out = put(cursor(), pm4::release_mem({.address = kfd::address_of(&signal.value),
                                                         .value = static_cast<std::uint64_t>(value),
                                                         .data = Release::Data::all_64_bits,
                                                         .write_back = write_back_}));
    if (wake == Timeline::Wake::by_interrupt) {
      const kfd::Event& event = timeline_.event;
      out = put(out, pm4::release_mem({.address = event.slot_address(),
                                       .value = event.id(),
                                       .data = Release::Data::all_64_bits,
                                       .interrupt = true,
                                       .interrupt_context = event.id()}));
    }
    end_work(out, number);
    publish();
  }

  void hold_until_zero(const aql::Signal& signal) override {
    const std::uint64_t number = begin_work({}, units_for_bookkeeping);
    end_work(
        put(cursor(), pm4::wait_reg_mem(kfd::address_of(&signal.value), pm4::Compare::equal, 0)),
        number);
  }

  void run(std::span<const std::uint32_t> pm4, const Work& work) override {
    if (pm4.size() > ring_mask_ / 4) {
      std::shared_ptr<detail::Allocation> overflow;
      make_room(units_for_bookkeeping);
      run_buffer(stage(pm4, {}, overflow), arch::low_dword(pm4.size()), work);
      return;
    }
    const std::uint64_t number = begin_work(work, 1 + arch::divide_up(pm4.size(), unit_dwords));
    if (work.kind == Work::Kind::raw) registers_.forget();
    end_work(std::ranges::copy(pm4, wait_for_previous(cursor())).out, number);
  }

  void run_buffer(std::uint64_t address, std::uint32_t dwords, const Work& work) override {
    const std::uint64_t number = begin_work(work, 1);
    registers_.forget();
    end_work(put(wait_for_previous(cursor()), pm4::indirect_buffer(address, dwords)), number);
  }

  void run_packet(const aql::Packet& /*packet*/) override {
    fail("an AQL packet needs a queue made with Protocol::aql");
  }

  void inspect(QueueStatus& status) const override {
    status.write_pointer = position_;
    status.read_pointer = position_ - unread_dwords();
    for (std::uint64_t at = status.read_pointer; at != position_; ++at) {
      status.pending.push_back(ring_[at & ring_mask_]);
    }
    status.written.assign(ring_, cursor());
  }

 private:
  bool prepare_packets(const Scratch& scratch) override {
    const Dispatch& dispatch = *dispatch_;
    const UserSgprs& sgprs = dispatch.kernel->sgprs;
    const bool needs_extras = sgprs.dispatch_pointer || sgprs.dispatch_id || slots_cross_4_gib();

    std::uint32_t* out = registers_.set_program(cursor(), dispatch, scratch);
    if (!needs_extras) {
      out = registers_.set_user_data(out, dispatch, {.arguments = kfd::address_of(arguments_)});
    }
    end_registers(out);

    launch_.dispatch = DispatchPackets(dispatch, 0);
    repeat_wait_dwords_ = dispatch.order == Order::any ? 0 : barrier_dwords_;
    next_wait_dwords_ = is_idle() ? 0 : repeat_wait_dwords_;
    return needs_extras;
  }

  void write_extras(std::byte* extras) override {
    aql::Packet packet = dispatch_->packet();
    aql::set_address(packet, aql::arguments_index, kfd::address_of(arguments_));
    std::memcpy(extras, &packet, sizeof packet);
    end_registers(
        registers_.set_user_data(cursor(), *dispatch_,
                                 {.arguments = kfd::address_of(arguments_),
                                  .packet = kfd::address_of(extras),
                                  .dispatch_id = timeline_.history.launch_index(submitted_ + 1)}));
  }

  std::uint64_t ring_room(std::uint64_t wanted) override {
    // One dword stays free, since a full ring would look like an empty one.
    std::uint64_t free = ring_mask_ - unread_dwords();
    const std::uint64_t to_end = ring_mask_ + 1 - (position_ & ring_mask_);
    if (to_end >= wanted * unit_dwords || free < to_end)
      return std::min(free, to_end) / unit_dwords;

    // Not every firmware is known to follow a packet around the end.
    std::fill_n(cursor(), to_end, pm4::one_dword_nop);
    position_ += to_end;
    free -= to_end;
    return free / unit_dwords;
  }

  std::uint64_t unread_dwords() const {
    return (position_ - timeline_.hardware().read_pointer<std::uint32_t>()) & ring_mask_;
  }

  /// True from a wait until the next work, when polling over the bus can be skipped.
  bool is_idle() const { return completion_.is_drained(); }

  pm4::Dwords<8> release_number(std::uint64_t number) const {
    return pm4::release_mem({.address = completion_.word_address(),
                             .value = number,
                             .data = Release::Data::all_64_bits});
  }

  std::uint32_t* wait_for_previous(std::uint32_t* out) const {
    if (is_idle()) return out;
    put(out, wait_);
    out[pm4::wait_value_index] = arch::low_dword(submitted_);
    return out + barrier_dwords_;
  }

  std::uint32_t* cursor() const { return ring_ + (position_ & ring_mask_); }
  void advance_to(const std::uint32_t* out) {
    position_ += static_cast<std::uint64_t>(out - cursor());
  }

  void end_registers(const std::uint32_t* out) {
    limit_ -= arch::divide_up(static_cast<std::uint64_t>(out - cursor()), unit_dwords);
    advance_to(out);
  }

  void end_work(std::uint32_t* out, std::uint64_t number) {
    advance_to(put(out, release_number(number)));
    count_submitted(number);
    doorbell_.ring(position_, position_);
  }

  std::uint32_t* ring_;
  std::uint64_t ring_mask_;
  std::uint64_t position_ = 0;  ///< In dwords. It never wraps, unlike the read pointer.
  std::size_t next_wait_dwords_ = 0;
  std::size_t repeat_wait_dwords_ = 0;
  std::size_t barrier_dwords_ = 0;
  pm4::Dwords<8> wait_{};
  LaunchPackets launch_;
  Release::WriteBack write_back_;
  ShaderRegisters registers_;
};

}  // namespace

std::unique_ptr<Writer> make_pm4_writer(Timeline& timeline, Barrier barrier) {
  return std::make_unique<Pm4Writer>(timeline, barrier);
}

}  // namespace barewave::queue
