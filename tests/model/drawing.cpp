// Random buffers, queues and launches.

#include <algorithm>
#include <chrono>

#include "program.hpp"

namespace model {
namespace {

constexpr std::size_t longest_view = 100;

}  // namespace

Program::Lane& Program::draw_other_lane(const Lane& lane) {
  return lanes_[(lane.index + 1 + below(queue_count - 1)) % queue_count];
}

// Views stay near the start, so that they often overlap.
View Program::draw_view(std::size_t count, const View& apart_from) {
  std::shared_ptr<Mirror> mirror;
  while (!mirror || mirror == apart_from.mirror) mirror = mirrors_[below(mirrors_.size())];
  return {mirror, below(longest_view - count + 1), count};
}

View Program::draw_view() { return draw_view(1 + below(longest_view)); }

Step Program::draw_step() {
  const View to = draw_view();
  return {step_kernels[below(step_kernels.size())], to, draw_view(to.count, to),
          static_cast<Word>(below(1000))};
}

std::vector<Word> Program::draw_words(std::size_t count) {
  std::vector<Word> words(count);
  std::ranges::generate(words, [&] { return static_cast<Word>(random_()); });
  return words;
}

std::shared_ptr<Mirror> Program::draw_buffer(Lane& lane) {
  // One size shares a slab, whose pieces are reused at once. The other is unmapped when freed.
  const std::size_t count = one_in(8) ? 17'000 : longest_view;
  const std::size_t kind = below(5);
  auto mirror = std::make_shared<Mirror>();
  mirror->name = fmt::format("b{}", names_++);
  mirror->expected.resize(longest_view);
  if (kind == 0) {
    note("{} = pin", mirror->name);
    mirror->buffer = gpu_.pin(std::span(pinned_pages_.emplace_back().words).first(longest_view));
  } else if (kind < 3) {
    note("{} = {} words on the host", mirror->name, count);
    mirror->buffer = gpu_.alloc<Word>(count);
  } else {
    note("{} = {} words in VRAM, cleared by q{}", mirror->name, count, lane.index);
    mirror->buffer = gpu_.alloc<Word>(count, bw::Memory::device);
    const View all{mirror, 0, longest_view};
    begin_work(lane, all, {});
    lane.queue->fill(all.buffer(), 0);
  }
  return mirror;
}

void Program::draw_queue(Lane& lane) {
  const bw::DeviceInfo& info = gpu_.info();
  const bool is_aql = one_in(2);
  const bool flushes = one_in(5);
  const bw::QueueOptions options{
      .barrier = flushes ? bw::Barrier::partial_flush : bw::Barrier::release_and_wait,
      .ring_bytes = one_in(2) ? 4096U : 65536U,
      .timeout = std::chrono::seconds(20),
      .arguments = one_in(3) && info.large_bar ? bw::Memory::device : bw::Memory::host};
  note("q{} = {} queue, ring of {}{}{}", lane.index, is_aql ? "AQL" : "PM4", options.ring_bytes,
       flushes ? ", partial flushes" : "",
       options.arguments == bw::Memory::device ? ", arguments in VRAM" : "");
  lane.queue = gpu_.queue(is_aql ? bw::Protocol::aql : bw::Protocol::pm4, options);
  lane.may_be_stopped =
      !flushes && info.unreported_exceptions.empty() && info.missing_context_save.empty();

  // Assigning over the old queue has waited for its work.
  host_.include(lane.clock);
  lane.replay.reset();
  lane.lines.clear();
}

}  // namespace model
