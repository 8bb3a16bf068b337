#include <barewave/graph.hpp>
#include <barewave/queue.hpp>

#include "fail.hpp"
#include "graph/plan.hpp"
#include "graph/recording.hpp"

namespace barewave {

Graph::Graph() : state_(std::make_unique<detail::GraphState>()) {}
Graph::~Graph() = default;
Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;

detail::GraphState& Graph::state() const {
  if (!state_) fail_moved_from("graph");
  return *state_;
}

std::size_t Graph::size() const { return state().launches.size(); }

Node Graph::record(const Kernel& kernel, const Launch& launch,
                   std::span<const detail::Argument> arguments) {
  state().launches.emplace_back(kernel, launch, arguments);
  return {size() - 1};
}

Plan::Plan(std::unique_ptr<detail::PlanState> state) : state_(std::move(state)) {}
Plan::~Plan() = default;
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;

detail::PlanState& Plan::state() const {
  if (!state_) fail_moved_from("plan");
  return *state_;
}

void Plan::set_argument(Node node, std::size_t index, const detail::Argument& argument) {
  state().set(node, index, argument);
}

std::size_t Plan::barriers() const { return state().barriers(); }

std::span<const std::uint32_t> Plan::packets() const { return state().packets(); }

Plan Queue::prepare(const Graph& graph) {
  detail::QueueState& queue = state();
  return queue.guarded([&](Deadline deadline) {
    return Plan(std::make_unique<detail::PlanState>(queue, graph.state(), deadline));
  });
}

void Queue::submit(const Plan& plan) {
  detail::QueueState& queue = state();
  queue.guarded([&](Deadline deadline) { plan.state().submit(queue, deadline); });
}

}  // namespace barewave
