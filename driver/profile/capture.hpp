// The three ways to take one pass: totals, a polled series, and an SPM series.
#pragma once

#include <functional>

#include <barewave/profile.hpp>

#include "kfd/render_context.hpp"
#include "profile/chip.hpp"

namespace barewave::profile {

/// A queue, with the state that lets PM4 run on it and leave the caches alone.
struct OpenQueue {
  Queue& queue;
  detail::QueueState& state;

  void run(const pm4::Stream& stream) const;
  void wait(TimeLimit limit) const;
};

struct Capture {
  const Device& gpu;
  const Chip& chip;
  const Pass& pass;
  OpenQueue target;
  const std::function<void()>& work;
  const ProfileOptions& options;

  Readings totals() const;
  /// Reads the counters through `reader` while the work runs.
  Readings polled(OpenQueue reader) const;
  Readings streamed(const kfd::RenderContext& context) const;

 private:
  void run_work(const pm4::Stream& ending) const;
};

}  // namespace barewave::profile
