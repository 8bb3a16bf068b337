#include <barewave/graph.hpp>
#include <barewave/queue.hpp>

#include "graph/plan.hpp"
#include "graph/recording.hpp"

namespace barewave {

Graph::Graph() : state_(std::make_unique<detail::GraphState>()) {}
Graph::~Graph() = default;
Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;

std::size_t Graph::size() const { return state_->launches.size(); }

Node Graph::record(const Kernel& kernel, const Launch& launch,
                   std::span<const detail::Argument> arguments) {
  state_->launches.emplace_back(kernel, launch, arguments);
  return {size() - 1};
}

Plan::Plan(std::unique_ptr<detail::PlanState> state) : state_(std::move(state)) {}
Plan::~Plan() = default;
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;

void Plan::set_argument(Node node, std::size_t index, const detail::Argument& argument) {
  state_->set(node, index, argument);
}

std::size_t Plan::barriers() const { return state_->barriers(); }

std::span<const std::uint32_t> Plan::packets() const { return state_->packets(); }

Plan Queue::prepare(const Graph& graph) {
  return state_->guarded(
      [&] { return Plan(std::make_unique<detail::PlanState>(*state_, *graph.state_)); });
}

void Queue::submit(const Plan& plan) {
  state_->guarded([&] { plan.state_->submit(*state_); });
}

}  // namespace barewave
