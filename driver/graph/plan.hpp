// A graph in GPU memory: its arguments in VRAM, and the indirect buffers that launch it. It belongs
// to the thread that has its queue.
//
// A replay in flight reads the arguments late, and the CPU may be unable to reach them at all. So a
// change goes through the queue, between that replay and the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/plan_encoder.hpp"
#include "graph/recording.hpp"
#include "queue/queue_state.hpp"

namespace barewave::detail {

class PlanState {
 public:
  /// This and `submit` are called from inside `QueueState::guarded`.
  PlanState(QueueState& queue, const GraphState& graph, Deadline deadline);

  void set(Node node, std::size_t index, const Argument& argument);
  void submit(QueueState& queue, Deadline deadline);

  std::size_t barriers();
  std::span<const std::uint32_t> packets();

 private:
  struct Step {
    graph::RecordedLaunch recorded;
    std::size_t slot_offset = 0;
    bool was_ever_set = false;
    bool is_unsent = false;
  };

  [[gnu::noinline]] void catch_up(QueueState& queue, Deadline deadline);
  void upload_arguments(QueueState& queue, Deadline deadline);
  void adopt_context(QueueState& queue);
  void mark_unsent(std::size_t step);
  void send_changes(QueueState& queue, Deadline deadline);
  void bring_up_to_date();
  void encode();

  const std::shared_ptr<DeviceState> device_;
  const memory::QueueId queue_id_;
  device::Id timeline_id_;  ///< Where the changes so far were sent.

  graph::PlanEncoder::Setup setup_{};
  queue::PlanContext context_;
  std::shared_ptr<const dispatch::Builtins> builtins_;  ///< Only if the queue has children.

  std::vector<Step> steps_;
  std::vector<std::size_t> unsent_steps_;
  std::vector<dispatch::Sync> syncs_;
  bool has_changed_ = false;  ///< Since it was last submitted.
  bool have_footprints_changed_ = true;
  bool needs_encoding_ = true;

  std::shared_ptr<Allocation> arguments_;
  std::shared_ptr<Allocation> phase_;
  std::shared_ptr<Allocation> buffers_;  ///< Goes first, since its outlines point to `phase_`.
  std::span<const std::uint32_t> packets_;
  std::vector<queue::IndirectBuffer> parts_;
};

}  // namespace barewave::detail
