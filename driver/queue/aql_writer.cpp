// On an AQL queue every piece of work is one packet, so work number n lies at ring index n - 1.

#include <cstring>

#include "arch/compute.hpp"
#include "packets/aql.hpp"
#include "queue/writer.hpp"

namespace barewave::queue {
namespace {

/// For packets that leave the caches to themselves, or to their neighbours.
constexpr aql::Ordering in_order{.acquire = aql::Scope::none, .release = aql::Scope::none};

class AqlWriter final : public Writer {
 public:
  explicit AqlWriter(Timeline& timeline)
      : Writer(timeline),
        ring_(memory_.ring.data<aql::Packet>()),
        signals_(completion_.slot_signals()) {}

  void signal(aql::Signal& signal, std::int64_t /*value*/, Timeline::Wake wake) override {
    if (wake == Timeline::Wake::by_interrupt && signal.event_slot == 0) {
      signal.event_slot = timeline_.event.slot_address();
      signal.event_id = timeline_.event.id();
    }
    const aql::Packet barrier = aql::packet(aql::Barrier{
        .completion_signal = kfd::address_of(&signal), .ordering = {.acquire = aql::Scope::none}});
    if (&signal == &completion_.wake_signal()) {
      write(barrier, {}, Tracked::no);
    } else {
      write_and_follow(barrier, {});
    }
    publish();
  }

  void hold_until_zero(const aql::Signal& signal) override {
    write(aql::packet(aql::Barrier{.signals = {kfd::address_of(&signal)}, .ordering = in_order}),
          {});
  }

  void run(std::span<const std::uint32_t> pm4, const Work& work) override {
    // A vendor packet completes without waiting for its waves, so the buffer has to.
    const std::uint32_t mark = arch::low_dword(submitted + 1);
    const std::uint64_t word = completion_.word_address();
    pm4::Dwords<15> wait{};
    pm4::put(pm4::put(wait.data(), pm4::release_mem({.address = word, .value = mark})),
             pm4::wait_reg_mem(word, pm4::Compare::equal, mark));
    const auto ending = std::span(wait).first(work.kind == Work::Kind::raw ? wait.size() : 0);

    std::shared_ptr<detail::Allocation> overflow;
    make_room(1);
    run_buffer(stage(pm4, ending, overflow), arch::low_dword(pm4.size() + ending.size()), work);
  }

  void run_buffer(std::uint64_t address, std::uint32_t dwords, const Work& work) override {
    write(aql::packet(aql::Pm4Buffer{.address = address, .dwords = dwords, .ordering = in_order}),
          work);
  }

  void run_packet(const aql::Packet& packet) override {
    write_and_follow(packet, {.kind = Work::Kind::raw, .launches = 1});
  }

  void inspect(QueueStatus& status) const override {
    status.write_pointer = submitted;
    status.read_pointer = timeline_.hardware().read_pointer();
    const auto append = [&](std::vector<std::uint32_t>& dwords, std::uint64_t from) {
      for (std::uint64_t index = from; index < submitted; ++index) {
        for (const std::uint32_t& dword : ring_[index & slot_mask_].dwords) {
          dwords.push_back(kfd::load_from_gpu(dword));
        }
      }
    };
    append(status.pending, status.read_pointer);
    append(status.written, submitted & ~slot_mask_);
  }

 private:
  /// Whether a packet completes its slot's signal. One that does not counts as finished at once.
  enum class Tracked { yes, no };

  template <bool HasHidden>
  static void send_launch(detail::Repeater& repeater) noexcept {
    auto& self = static_cast<AqlWriter&>(repeater);
    const std::uint64_t index = self.submitted;
    const std::uint64_t arguments = self.finish_arguments<HasHidden>();
    aql::Packet& slot = self.fill_slot(index, self.launch_);
    std::memcpy(&slot.dwords[aql::arguments_index], &arguments, sizeof arguments);
    prefetch_for_writing(&slot + 1);
    prefetch_for_writing(self.arm_signal(index, slot, self.pending_base_) + 1);
    self.hand_over(index, slot, self.launch_);
  }

  Send choose_send() override {
    return has_hidden_arguments() ? widest<send_launch<true>>() : widest<send_launch<false>>();
  }

  bool prepare_packets(const Scratch& /*scratch*/) override {
    launch_ = dispatch_->packet();
    pending_base_ = Completion::pending_value(0, dispatch_->order);
    return dispatch_->math_traps != MathTraps::none;
  }

  // The firmware takes RSRC2 from the descriptor, so maths traps need a changed copy of it.
  void write_extras(std::byte* extras) override {
    if (dispatch_->math_traps == MathTraps::none) return;
    const LoadedKernel& kernel = *dispatch_->kernel;
    loader::KernelDescriptor descriptor = kernel.code.descriptor;
    descriptor.rsrc2 |= arch::rsrc2::math_traps(dispatch_->math_traps);
    descriptor.entry_offset =
        static_cast<std::int64_t>(kernel.info.entry_address - kfd::address_of(extras));
    std::memcpy(extras, &descriptor, sizeof descriptor);
    aql::set_address(launch_, aql::descriptor_index, kfd::address_of(extras));
  }

  std::uint64_t ring_room(std::uint64_t /*wanted*/) override {
    return timeline_.hardware().read_pointer() + completion_.slots() - submitted;
  }

  /// Writes all of a packet but its first dword, which keeps the slot invalid.
  aql::Packet& fill_slot(std::uint64_t index, const aql::Packet& packet) const {
    aql::Packet& slot = ring_[index & slot_mask_];
    // The two pieces overlap by a dword.
    copy_wide<32>(&slot.dwords[1], &packet.dwords[1]);
    copy_wide<32>(&slot.dwords[8], &packet.dwords[8]);
    return slot;
  }

  const aql::Signal* arm_signal(std::uint64_t index, aql::Packet& slot,
                                std::int64_t pending_base) const {
    aql::Signal* const signal = &signals_[index & slot_mask_];
    const std::uint64_t address = kfd::address_of(signal);
    std::atomic_ref(signal->value)
        .store(pending_base + Completion::pending_step * static_cast<std::int64_t>(index + 1),
               std::memory_order_relaxed);
    std::memcpy(&slot.dwords[aql::signal_index], &address, sizeof address);
    return signal;
  }

  void hand_over(std::uint64_t index, aql::Packet& slot, const aql::Packet& packet) {
    count_submitted(index + 1);
    // The firmware may be looking at this slot already, so the header goes last.
    std::atomic_ref(slot.dwords[0]).store(packet.dwords[0], std::memory_order_release);
    doorbell_.ring(index + 1, index);
  }

  void write(const aql::Packet& packet, const Work& work, Tracked tracked = Tracked::yes) {
    const std::uint64_t index = begin_work(work, 1) - 1;
    aql::Packet& slot = fill_slot(index, packet);
    if (tracked == Tracked::yes) {
      arm_signal(index, slot, Completion::pending_value(0, Order::after_previous));
    }
    hand_over(index, slot, packet);
  }

  /// For a packet with a signal of its own: an empty barrier after it shows when it has finished.
  void write_and_follow(const aql::Packet& packet, const Work& work) {
    make_room(2);
    write(packet, {}, Tracked::no);
    write(aql::packet(aql::Barrier{.ordering = in_order}), work);
  }

  aql::Packet* ring_;
  aql::Signal* signals_;
  aql::Packet launch_;
  std::int64_t pending_base_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_aql_writer(Timeline& timeline) {
  return std::make_unique<AqlWriter>(timeline);
}

}  // namespace barewave::queue
