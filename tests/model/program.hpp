// A random program, which is drawn as it runs. Each action goes to the GPU and to the mirrors. What
// is drawn depends on the seed and the machine, and never on timing.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "step.hpp"

namespace model {

class Program {
 public:
  /// `listing` gets a line for each action, before it is done.
  Program(std::uint32_t seed, std::string& listing);

  /// Throws at the first difference from serial execution.
  void run(int actions);

 private:
  struct Replay {
    bw::Plan plan;
    std::vector<Step> steps;
  };

  /// A queue, and what is known of its work.
  struct Lane {
    std::size_t index = 0;
    std::optional<bw::Queue> queue;
    bool may_be_stopped = false;
    /// Its own work so far, and the work of others that it waits for.
    Clock clock;
    /// How much of its own work even a launch in any order comes after.
    std::uint64_t settled = 0;
    std::optional<Replay> replay;
    std::vector<std::string> lines;  ///< Printed, and not yet taken.
  };

  struct Mark {
    bw::Fence fence;
    Clock clock;
    std::string name;
  };

  struct alignas(4096) Page {
    std::array<Word, 1024> words;
  };

  template <class... Args>
  void note(fmt::format_string<Args...> line, Args&&... args) {
    listing_ += fmt::format(line, std::forward<Args>(args)...) + '\n';
  }

  static void require(bool condition, const std::string& complaint) {
    if (!condition) throw std::logic_error(complaint);
  }

  // In drawing.cpp.
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  Lane& draw_lane() { return lanes_[below(queue_count)]; }
  Lane& draw_other_lane(const Lane& lane);
  View draw_view(std::size_t count, const View& apart_from = {});
  View draw_view();
  Step draw_step();
  std::vector<Word> draw_words(std::size_t count);
  std::shared_ptr<Mirror> draw_buffer(Lane& lane);
  void draw_queue(Lane& lane);

  // In ordering.cpp.
  Mark mark(Lane& lane);
  void wait(Lane& lane);
  void wait(const Mark& mark);
  void hold_until(Lane& lane, const Mark& mark);
  void order_host_after(Clock needed);
  void order_after(Lane& lane, Clock needed);
  bool is_independent(const Lane& lane, const Step& step) const;
  /// Waits as needed for new work that touches these, and counts it. Either may be empty.
  void begin_work(Lane& lane, const View& written, const View& read);

  // In actions.cpp.
  void launch(Lane& lane);
  void copy(Lane& lane);
  void fill(Lane& lane);
  void upload(Lane& lane);
  void download(Lane& lane);
  void compare(Lane& lane, const View& view);
  void write_on_host(Lane& lane);
  void prepare(Lane& lane);
  void change_plan(Lane& lane);
  void submit(Lane& lane);
  void batch(Lane& lane);
  void use_fence(Lane& lane);
  void check_output(Lane& lane);
  void look_in(Lane& lane);
  void drop_handle(Lane& lane);

  // In failures.cpp.
  std::function<void()> draw_doomed_work(Lane& lane);
  void expect_discard_behind(Lane& lane, const bw::Fence& fence, const std::function<void()>& work);
  void abort(Lane& lane);
  void time_out(Lane& lane);
  void cancel(Lane& lane);

  std::mt19937 random_;
  std::string& listing_;
  int names_ = 0;
  int unheard_faults_ = 0;
  std::deque<Page> pinned_pages_;  ///< These outlast all work.
  bw::Device gpu_;
  bw::Module module_;
  std::array<std::shared_ptr<Mirror>, 8> mirrors_;
  std::array<Lane, queue_count> lanes_;
  std::vector<Mark> marks_;
  Clock host_;  ///< The work that the host has seen finish.
};

}  // namespace model
