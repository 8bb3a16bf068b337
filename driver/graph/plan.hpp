// A graph in GPU memory: its arguments, and the indirect buffers that launch it. It belongs to the
// thread that has its queue.
//
// A replay in flight reads the arguments late, so the CPU changes them only when there is none.
// Otherwise the change goes through the queue, between that replay and the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/recording.hpp"
#include "queue/queue_state.hpp"

namespace barewave::detail {

struct PlanState {
  PlanState(QueueState& queue, const GraphState& graph);

  void set(Node node, std::size_t index, const Argument& argument);
  void submit(QueueState& queue);

  std::size_t barriers();
  std::span<const std::uint32_t> packets();

 private:
  struct Step {
    graph::RecordedLaunch recorded;
    std::size_t arguments_offset = 0;
    std::size_t packet_offset = 0;
    bool is_changed = false;
  };

  queue::Dispatch dispatch_of(const Step& step) const;
  void lay_out_arguments(QueueState& queue);
  void write_arguments(const Step& step);
  void apply_changes(QueueState& queue);
  void update_barriers();
  void encode(std::span<const graph::Sync> syncs, const queue::Scratch& scratch);

  std::shared_ptr<DeviceState> device_;
  queue::Id queue_id_;
  Protocol protocol_;
  Barrier barrier_;
  std::uint32_t stack_bytes_;
  queue::Scratch scratch_;

  std::vector<Step> steps_;
  std::vector<graph::Sync> syncs_;
  std::vector<std::size_t> changed_steps_;
  bool footprints_changed_ = true;

  std::shared_ptr<Allocation> arguments_;
  std::shared_ptr<Allocation> buffers_;
  std::span<const std::uint32_t> packets_;
  std::uint32_t first_buffer_dwords_ = 0;
  queue::Work work_;

  /// Where the last replay went.
  queue::Id timeline_id_ = queue::no_id;
  std::uint64_t last_replay_ = 0;
};

}  // namespace barewave::detail
