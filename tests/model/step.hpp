// One launch of a kernel in kernels.c, on the GPU and on the host.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "mirror.hpp"

namespace model {

inline constexpr std::array<std::string_view, 7> step_kernels{
    "mix", "broadcast", "through_lds", "small_scratch", "large_scratch", "print", "enqueue"};

struct Step {
  static constexpr std::size_t group_items = 32;

  std::string_view kernel;
  View to;
  View from;
  Word salt = 0;
  bw::Order order = bw::Order::after_previous;

  std::string text() const {
    return fmt::format("{}({}, {}, {}){}", kernel, to.text(), from.text(), salt,
                       order == bw::Order::any ? " in any order" : "");
  }

  /// `target` is `queue`, or a graph for it. The buffers are this step's, declared or not.
  void launch(auto& target, bw::Queue& queue, const bw::Module& module, const auto& to_buffer,
              const auto& from_buffer) const {
    if (kernel == "enqueue") {
      target.launch(module.kernel(kernel), {.order = order}, to_buffer, from_buffer, salt, to.count,
                    queue.child_queue().address(), module.kernel("mix").descriptor_address());
      return;
    }
    const std::size_t lds_bytes = kernel == "through_lds" ? group_items * sizeof(Word) : 0;
    target.launch(module.kernel(kernel),
                  {.items = to.count, .group = group_items, .lds_bytes = lds_bytes, .order = order},
                  to_buffer, from_buffer, salt);
  }

  void launch(bw::Queue& queue, const bw::Module& module) const {
    launch(queue, queue, module, to.buffer(), from.buffer());
  }

  void run_on_host(std::vector<std::string>& lines) const {
    const auto results = to.expected();
    const auto sources = from.expected();
    if (kernel == "print") lines.push_back(fmt::format("{} {}", salt, sources[0]));
    for (std::size_t item = 0; item < results.size(); ++item) {
      std::size_t source = item;
      if (kernel == "broadcast") source = 0;
      if (kernel == "through_lds") source -= item % group_items;
      results[item] = results[item] * 3 + sources[source] + salt;
    }
  }
};

}  // namespace model
