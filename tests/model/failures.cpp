// Aborts, timeouts and cancels. The work before one must be kept, and discarded work must leave no
// trace, so the mirrors are never told of it.

#include <atomic>
#include <chrono>
#include <thread>

#include "program.hpp"

namespace model {
namespace {

using namespace std::chrono_literals;

template <class Thrown>
bool throws(const std::function<void()>& action) {
  try {
    action();
  } catch (const Thrown&) {
    return true;
  }
  return false;
}

/// A kernel that has started, so that all earlier work has finished. It runs until this goes.
class Gate {
 public:
  Gate(const bw::Device& gpu, const bw::Module& module, bw::Queue& queue)
      : flags_(gpu.alloc<Word>(2)) {
    queue.launch(module.kernel("hold"), {}, flags_);
    const auto end = std::chrono::steady_clock::now() + 20s;
    while (std::atomic_ref(flags_[1]) == 0) {
      if (std::chrono::steady_clock::now() > end) throw std::logic_error("a kernel never starts");
      std::this_thread::sleep_for(50us);
    }
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { std::atomic_ref{flags_[0]} = 1; }

 private:
  bw::Buffer<Word> flags_;
};

}  // namespace

/// The work fits in the smallest ring and needs no more scratch, so it blocks on no hung kernel.
std::function<void()> Program::draw_doomed_work(Lane& lane) {
  Step step = draw_step();
  step.kernel = "mix";
  const bool replays = one_in(2) && lane.replay;
  if (replays) change_plan(lane);
  note("  doomed on q{}: {}, {}", lane.index, step.text(), replays ? "its plan" : "a fill");
  return [this, &lane, step, replays] {
    step.launch(*lane.queue, module_);
    replays ? lane.queue->submit(lane.replay->plan) : lane.queue->fill(step.from.buffer(), 0xBAD);
  };
}

void Program::expect_discard_behind(Lane& lane, const bw::Fence& fence,
                                    const std::function<void()>& work) {
  const auto follow = [&] {
    lane.queue->after(fence);
    work();
    lane.queue->wait();
  };
  require(throws<bw::Error>(follow), "work behind a failed fence ended well");
}

void Program::abort(Lane& lane) {
  if (!lane.may_be_stopped) return;
  constexpr std::array<std::string_view, 4> ways{"wait", "fence", "copy", "destructor"};
  const std::string_view way = ways[below(ways.size())];
  const bool is_in_child = one_in(3);
  note("q{}.launch an abort{}, to be heard of by a {}", lane.index, is_in_child ? "'s parent" : "",
       way);
  const auto doomed = draw_doomed_work(lane);
  const View view = draw_view();
  Lane& follower = draw_other_lane(lane);
  const bool is_followed = one_in(2) && follower.may_be_stopped;
  const auto following = is_followed ? draw_doomed_work(follower) : nullptr;

  const bool was_thrown = throws<bw::Fault>([&] {
    bw::Queue& queue = *lane.queue;
    const bw::Kernel give_up = module_.kernel(is_in_child ? "trap" : "give_up");
    if (is_in_child) {
      queue.launch(module_.kernel("enqueue"), {}, view.buffer(), view.buffer(), 0, 1,
                   queue.child_queue().address(), give_up.descriptor_address());
    } else {
      queue.launch(give_up, {});
    }
    doomed();
    const bw::Fence fence = queue.fence();
    if (is_followed) expect_discard_behind(follower, fence, following);

    std::vector<Word> words(view.count);
    if (way == "wait") queue.wait();
    if (way == "fence") fence.wait();
    if (way == "copy") queue.copy(words, view.buffer());
    lane.queue.reset();
  });
  require(was_thrown || way == "destructor", "the abort was not thrown");
  require(std::exchange(unheard_faults_, 0) == (was_thrown ? 0 : 1),
          "the abort was not heard of exactly once");
  host_.include(lane.clock);
  if (way == "destructor") draw_queue(lane);
}

void Program::time_out(Lane& lane) {
  if (!lane.may_be_stopped) return;
  const View view = draw_view();
  const Step step{"mix", view, draw_view(view.count, view), 1};
  begin_work(lane, step.to, step.from);
  const bool uses_fence = one_in(2);
  note("q{} hangs, a wait on {} times out, and it goes on", lane.index,
       uses_fence ? "a fence" : "it");
  const Gate gate(gpu_, module_, *lane.queue);
  note("  behind the hang: {}", step.text());
  step.launch(*lane.queue, module_);
  step.run_on_host(lane.lines);

  const auto wait = [&] { uses_fence ? lane.queue->fence().wait(0s) : lane.queue->wait(200us); };
  require(throws<bw::Timeout>(wait), "a wait for a hung kernel ended well");
}

void Program::cancel(Lane& lane) {
  if (!lane.may_be_stopped) return;
  note("q{} hangs and is cancelled", lane.index);
  const auto doomed = draw_doomed_work(lane);
  Lane& follower = draw_other_lane(lane);
  const bool is_followed = one_in(2) && follower.may_be_stopped;
  const auto following = is_followed ? draw_doomed_work(follower) : nullptr;

  const Gate gate(gpu_, module_, *lane.queue);
  doomed();
  const bw::Fence fence = lane.queue->fence();
  lane.queue->cancel();
  host_.include(lane.clock);
  require(throws<bw::Error>([&] { fence.wait(); }), "a fence behind cancelled work is done");
  if (is_followed) expect_discard_behind(follower, fence, following);
}

}  // namespace model
