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

constexpr std::size_t flush_dwords = 2;
constexpr std::size_t longest_wait_dwords = 7;
constexpr std::size_t unit_dwords = longest_wait_dwords + launch_dwords;

/// A shorter wait lies at the end of `wait`, so that one copy takes it and the launch.
struct WaitAndLaunch {
  pm4::Dwords<longest_wait_dwords> wait{};
  LaunchPackets launch;
};
static_assert(sizeof(WaitAndLaunch) == unit_dwords * dword_bytes);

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
    packets_.launch.release = release_number(0);
    barrier_dwords_ = barrier == Barrier::partial_flush ? flush_dwords : longest_wait_dwords;
    put_wait(packets_.wait.data() + longest_wait_dwords - barrier_dwords_);
    // Nothing writes these again, so that a profiler's setting lasts.
    advance_to(put(cursor(), pm4::set_sh_reg(pm4::Register::pipelinestat_enable, 0, 0)));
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
    for (std::uint64_t at = first_whole_packet(status.read_pointer); at != position_; ++at) {
      status.pending.push_back(ring_[at & ring_mask_]);
    }
    status.written.assign(ring_, cursor());
  }

 private:
  template <std::size_t WaitDwords, bool HasHidden>
  static void send_launch(detail::Repeater& repeater) noexcept {
    constexpr std::size_t dwords = WaitDwords + launch_dwords;
    auto& self = static_cast<Pm4Writer&>(repeater);
    const std::uint64_t previous = self.submitted;
    const std::uint64_t number = previous + 1;
    std::uint32_t* const out = self.cursor();
    const std::uint64_t position = self.position_ += dwords;
    const std::uint64_t arguments = self.finish_arguments<HasHidden>();

    copy_wide<dwords * dword_bytes>(
        out, reinterpret_cast<const std::uint32_t*>(&self.packets_ + 1) - dwords);
    if (WaitDwords == longest_wait_dwords) out[pm4::wait_value_index] = arch::low_dword(previous);
    out[WaitDwords + argument_index] = arch::low_dword(arguments);
    std::memcpy(&out[WaitDwords + number_index], &number, sizeof number);
    prefetch_for_writing(out + 2 * dwords - cache_line_bytes / dword_bytes);
    prefetch_for_writing(out + 2 * dwords);

    self.count_submitted(number);
    self.doorbell_.ring(position, position);
  }

  /// The first launch on an idle queue has nothing to wait for.
  template <bool HasHidden>
  static void send_first_launch(detail::Repeater& repeater) noexcept {
    repeater.send = static_cast<Pm4Writer&>(repeater).send_with_wait<HasHidden>();
    send_launch<0, HasHidden>(repeater);
  }

  template <bool HasHidden>
  Send send_with_wait() const {
    if (dispatch_->order == Order::any) return widest<send_launch<0, HasHidden>>();
    return barrier_dwords_ == flush_dwords ? widest<send_launch<flush_dwords, HasHidden>>()
                                           : widest<send_launch<longest_wait_dwords, HasHidden>>();
  }

  Send choose_send() override {
    if (has_hidden_arguments()) return is_idle() ? send_first_launch<true> : send_with_wait<true>();
    return is_idle() ? send_first_launch<false> : send_with_wait<false>();
  }

  bool prepare_packets(const Scratch& scratch) override {
    const Dispatch& dispatch = *dispatch_;
    const UserSgprs& sgprs = dispatch.kernel->sgprs;
    const bool needs_extras = sgprs.dispatch_pointer || sgprs.dispatch_id || slots_cross_4_gib();

    std::uint32_t* out = registers_.set_program(cursor(), dispatch, scratch);
    if (!needs_extras) {
      out = registers_.set_user_data(out, dispatch, {.arguments = kfd::address_of(arguments)});
    }
    end_registers(out);

    packets_.launch.dispatch = DispatchPackets(dispatch, 0);
    return needs_extras;
  }

  void write_extras(std::byte* extras) override {
    aql::Packet packet = dispatch_->packet();
    aql::set_address(packet, aql::arguments_index, kfd::address_of(arguments));
    std::memcpy(extras, &packet, sizeof packet);
    end_registers(
        registers_.set_user_data(cursor(), *dispatch_,
                                 {.arguments = kfd::address_of(arguments),
                                  .packet = kfd::address_of(extras),
                                  .dispatch_id = timeline_.history.launch_index(submitted + 1)}));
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

  /// The read pointer counts fetched dwords, so it may stand inside a packet. The next one starts
  /// where a chain of headers leads to the write pointer.
  std::uint64_t first_whole_packet(std::uint64_t from) const {
    constexpr std::uint64_t longest_own_packet = 8;
    for (std::uint64_t start = from; start < from + longest_own_packet; ++start) {
      std::uint64_t at = start;
      while (at < position_ && pm4::packet_dwords(ring_[at & ring_mask_]) != 0) {
        at += pm4::packet_dwords(ring_[at & ring_mask_]);
      }
      if (at == position_) return start;
    }
    return from;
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

  std::uint32_t* put_wait(std::uint32_t* out) const {
    if (barrier_dwords_ == flush_dwords) return put(out, pm4::cs_partial_flush());
    return put(out, pm4::wait_reg_mem(completion_.word_address(), pm4::Compare::equal,
                                      arch::low_dword(submitted)));
  }

  std::uint32_t* wait_for_previous(std::uint32_t* out) const {
    return is_idle() ? out : put_wait(out);
  }

  std::uint32_t* cursor() const { return ring_ + (position_ & ring_mask_); }
  void advance_to(const std::uint32_t* out) {
    position_ += static_cast<std::uint64_t>(out - cursor());
  }

  void end_registers(const std::uint32_t* out) {
    limit -= arch::divide_up(static_cast<std::uint64_t>(out - cursor()), unit_dwords);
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
  std::size_t barrier_dwords_ = 0;
  WaitAndLaunch packets_;
  Release::WriteBack write_back_;
  ShaderRegisters registers_;
};

}  // namespace

std::unique_ptr<Writer> make_pm4_writer(Timeline& timeline, Barrier barrier) {
  return std::make_unique<Pm4Writer>(timeline, barrier);
}

}  // namespace barewave::queue
