#include "graph/plan.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "fail.hpp"
#include "graph/encoder.hpp"
#include "packets/aql.hpp"

namespace barewave::detail {
namespace {

constexpr std::size_t dword_bytes = sizeof(std::uint32_t);
/// The phase word has the start of the argument memory to itself.
constexpr std::size_t first_arguments_offset = 256;
constexpr std::size_t cache_line_bytes = 64;
/// Far below what one submission can hold.
constexpr std::size_t most_patch_dwords = 64 << 10;

/// Stays in the catalog for as long as a replay could be running.
struct Buffers : memory::Resource {
  std::unique_ptr<memory::Resource> memory;
  std::optional<queue::CatalogEntry> entry;
};

}  // namespace

PlanState::PlanState(QueueState& queue, const GraphState& graph)
    : device_(queue.setup.device),
      queue_id_(queue.id),
      protocol_(queue.setup.protocol),
      barrier_(queue.setup.options.barrier),
      stack_bytes_(queue.setup.options.stack_bytes) {
  steps_.reserve(graph.launches.size());
  for (const graph::RecordedLaunch& launch : graph.launches) steps_.push_back({launch});
  if (steps_.empty()) return;
  lay_out_arguments(queue);
  scratch_ = queue.scratch;
  update_barriers();
}

queue::Dispatch PlanState::dispatch_of(const Step& step) const {
  return {step.recorded.kernel(), step.recorded.launch(), stack_bytes_};
}

void PlanState::lay_out_arguments(QueueState& queue) {
  std::size_t end = first_arguments_offset;
  for (Step& step : steps_) {
    const queue::LoadedKernel& kernel = step.recorded.kernel();
    step.arguments_offset =
        arch::round_up(end, std::max<std::size_t>(kernel.code.kernarg_alignment, cache_line_bytes));
    step.packet_offset =
        arch::round_up(step.arguments_offset + kernel.info.argument_bytes, cache_line_bytes);
    end = step.packet_offset + (kernel.sgprs.dispatch_pointer ? sizeof(aql::Packet) : 0);
  }
  arguments_ = device_->allocate(end, Memory::host);

  for (const Step& step : steps_) {
    const queue::Dispatch dispatch = dispatch_of(step);
    std::byte* const block = arguments_->data() + step.arguments_offset;
    write_arguments(step);
    dispatch.write_hidden_arguments(block + dispatch.kernel->explicit_bytes,
                                    queue.provide_for(dispatch));
    if (dispatch.kernel->sgprs.dispatch_pointer) {
      aql::Packet packet = dispatch.packet();
      aql::set_address(packet, aql::arguments_index, kfd::address_of(block));
      std::memcpy(arguments_->data() + step.packet_offset, &packet, sizeof packet);
    }
  }
}

void PlanState::write_arguments(const Step& step) {
  std::ranges::copy(step.recorded.packed_arguments(), arguments_->data() + step.arguments_offset);
}

void PlanState::update_barriers() {
  if (!footprints_changed_ || steps_.empty()) return;
  device_->gpu.require_usable();
  std::vector<graph::Footprint> footprints;
  footprints.reserve(steps_.size());
  for (const Step& step : steps_) footprints.push_back(step.recorded.footprint());
  if (auto syncs = graph::plan_barriers(footprints); syncs != syncs_) {
    encode(syncs, scratch_);
    syncs_ = std::move(syncs);
  }
  footprints_changed_ = false;
}

void PlanState::encode(std::span<const graph::Sync> syncs, const queue::Scratch& scratch) {
  const std::uint64_t base = arguments_->address();
  graph::Encoder encoder(barrier_, base, scratch);
  queue::PlanOutline outline;
  if (barrier_ == Barrier::release_and_wait) outline.phase = arguments_->data<std::uint32_t>();
  outline.steps.reserve(steps_.size());

  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const Step& step = steps_[index];
    const queue::Dispatch dispatch = dispatch_of(step);
    encoder.dispatch(syncs[index], dispatch,
                     {.arguments = base + step.arguments_offset,
                      .packet = base + step.packet_offset,
                      .dispatch_id = index});
    outline.steps.push_back({dispatch.kernel->id, dispatch.items, dispatch.group, encoder.waits()});
  }
  // A vendor packet completes without waiting for its waves.
  if (protocol_ == Protocol::aql) encoder.wait();

  auto buffers = std::make_unique<Buffers>();
  buffers->memory = device_->heap.allocate(encoder.bytes(), Memory::host, memory::Owner::driver);
  buffers->address = buffers->memory->address;
  buffers->entry.emplace(device_->catalog, device_->catalog.add_plan(std::move(outline)));
  work_ = {.kind = queue::Work::Kind::plan,
           .launches = arch::low_dword(steps_.size()),
           .id = buffers->entry->id()};
  buffers_ = device_->share(std::move(buffers));
  first_buffer_dwords_ = encoder.place(buffers_->data<std::uint32_t>());
  packets_ = {buffers_->data<std::uint32_t>(), encoder.bytes() / dword_bytes};
}

void PlanState::set(Node node, std::size_t index, const Argument& argument) {
  if (node.index >= steps_.size()) {
    fail("this plan has {} launches, so none is node {}", steps_.size(), node.index);
  }
  Step& step = steps_[node.index];
  footprints_changed_ |= step.recorded.set(index, argument);
  if (!std::exchange(step.is_changed, true)) changed_steps_.push_back(node.index);
}

void PlanState::apply_changes(QueueState& queue) {
  const bool is_in_flight = queue.timeline->completion.finished() < last_replay_;
  pm4::Stream patches;
  std::vector<std::uint32_t> dwords;
  for (const std::size_t index : changed_steps_) {
    const Step& step = steps_[index];
    if (!is_in_flight) {
      write_arguments(step);
      continue;
    }
    // Rounding up stays clear of the hidden arguments, which are aligned.
    const auto packed = step.recorded.packed_arguments();
    dwords.assign(arch::divide_up(packed.size(), dword_bytes), 0);
    std::memcpy(dwords.data(), packed.data(), packed.size());
    patches.write_data(arguments_->address() + step.arguments_offset, dwords);
    if (patches.dwords().size() > most_patch_dwords || index == changed_steps_.back()) {
      queue.writer->run(std::exchange(patches, {}).dwords());
    }
  }
  for (const std::size_t index : changed_steps_) steps_[index].is_changed = false;
  changed_steps_.clear();
}

void PlanState::submit(QueueState& queue) {
  if (queue.id != queue_id_) fail("a plan runs only on the queue that prepared it");
  if (steps_.empty()) return;

  if (timeline_id_ != queue.timeline->id) {
    // A fault may have discarded changes that were on their way.
    for (const Step& step : steps_) write_arguments(step);
    timeline_id_ = queue.timeline->id;
    last_replay_ = 0;
  }
  if (footprints_changed_) update_barriers();
  if (scratch_.memory != queue.scratch.memory) {
    encode(syncs_, queue.scratch);
    scratch_ = queue.scratch;
  }
  if (!changed_steps_.empty()) apply_changes(queue);

  queue.refresh_caches();
  queue.writer->run_buffer(buffers_->address(), first_buffer_dwords_, work_);
  last_replay_ = queue.timeline->completion.submitted();
}

std::size_t PlanState::barriers() {
  update_barriers();
  return static_cast<std::size_t>(std::ranges::count(syncs_, true, &graph::Sync::wait));
}

std::span<const std::uint32_t> PlanState::packets() {
  update_barriers();
  return packets_;
}

}  // namespace barewave::detail
