// Launches recorded once and replayed with one doorbell. A graph belongs to one thread at a time,
// and a plan to whichever thread has its queue.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <barewave/buffer.hpp>
#include <barewave/detail/arguments.hpp>
#include <barewave/export.hpp>
#include <barewave/kernel.hpp>
#include <barewave/launch.hpp>

namespace barewave {
namespace detail {
struct GraphState;
class PlanState;
}  // namespace detail

/// Declares that a launch only reads this buffer or view.
template <class T>
detail::DeclaredBuffer in(const Buffer<T>& buffer) {
  return {buffer.region(), detail::Access::read};
}

/// Declares that a launch writes this buffer or view, and may read it too.
template <class T>
detail::DeclaredBuffer out(const Buffer<T>& buffer) {
  return {buffer.region(), detail::Access::write};
}

/// A launch's place in its graph, and in every plan made from that graph.
struct Node {
  std::size_t index = 0;
};

class BAREWAVE_API Graph {
 public:
  Graph();
  ~Graph();
  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;

  /// Records a launch. A replay gives the results of running the launches in this order; those
  /// whose declared buffers do not conflict may overlap. A launch with an undeclared buffer or
  /// pointer, or with none at all, is ordered against every other.
  template <class... Args>
  Node launch(const Kernel& kernel, const Launch& launch, const Args&... args) {
    return record(kernel, launch,
                  std::array<detail::Argument, sizeof...(args)>{detail::describe(args)...});
  }

  std::size_t size() const;

 private:
  friend class Queue;

  Node record(const Kernel& kernel, const Launch& launch,
              std::span<const detail::Argument> arguments);
  /// Throws if this handle has been moved from.
  detail::GraphState& state() const;

  std::unique_ptr<detail::GraphState> state_;
};

/// A graph encoded as PM4 in GPU memory, for the queue that prepared it. It keeps its kernels and
/// buffers alive, and does not need the graph.
class BAREWAVE_API Plan {
 public:
  ~Plan();
  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;

  /// Changes argument `index` of a launch for later submits; those in flight keep the old value.
  /// A new buffer brings its own declaration, and the barriers follow it.
  template <class T>
  void set(Node node, std::size_t index, const T& value) {
    set_argument(node, index, detail::describe(value));
  }

  /// How many times a replay waits for earlier launches.
  std::size_t barriers() const;
  /// The PM4 that a replay runs.
  std::span<const std::uint32_t> packets() const;

 private:
  friend class Queue;

  explicit Plan(std::unique_ptr<detail::PlanState> state);
  void set_argument(Node node, std::size_t index, const detail::Argument& argument);
  /// Throws if this handle has been moved from.
  detail::PlanState& state() const;

  std::unique_ptr<detail::PlanState> state_;
};

}  // namespace barewave
