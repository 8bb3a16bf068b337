// Waits. The program makes only those that the API's contract asks for, in every way that it
// offers.

#include <thread>

#include "program.hpp"

namespace model {

Program::Mark Program::mark(Lane& lane) {
  const bool reads_clock = one_in(4);
  std::string name = fmt::format("f{}", names_++);
  note("{} = q{}.{}", name, lane.index, reads_clock ? "timestamp" : "fence");
  return {reads_clock ? bw::Fence(lane.queue->timestamp()) : lane.queue->fence(), lane.clock,
          std::move(name)};
}

void Program::wait(Lane& lane) {
  note("q{}.wait", lane.index);
  lane.queue->wait();
  host_.include(lane.clock);
}

void Program::wait(const Mark& mark) {
  const bool polls = one_in(3);
  note("{}.{}", mark.name, polls ? "done, until it is" : "wait");
  if (polls) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (!mark.fence.done()) {
      require(std::chrono::steady_clock::now() < end, "the fence is never done");
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  } else {
    mark.fence.wait();
  }
  host_.include(mark.clock);
}

void Program::hold_until(Lane& lane, const Mark& mark) {
  note("q{}.after({})", lane.index, mark.name);
  lane.queue->after(mark.fence);
  lane.clock.include(mark.clock);
  lane.settled = std::max(lane.settled, mark.clock.works[lane.index]);
}

void Program::order_host_after(Clock needed) {
  for (Lane& lane : lanes_) {
    if (needed.works[lane.index] <= host_.works[lane.index]) continue;
    one_in(2) ? wait(lane) : wait(mark(lane));
  }
}

void Program::order_after(Lane& lane, Clock needed) {
  for (Lane& other : lanes_) {
    const std::size_t index = other.index;
    if (needed.works[index] <= std::max(host_.works[index], lane.clock.works[index])) continue;
    one_in(5) ? order_host_after(other.clock) : hold_until(lane, mark(other));
  }
}

bool Program::is_independent(const Lane& lane, const Step& step) const {
  const std::size_t own = lane.index;
  return std::max(step.to.mirror->uses.works[own], step.from.mirror->writes.works[own]) <=
         std::max(lane.settled, host_.works[own]);
}

void Program::begin_work(Lane& lane, const View& written, const View& read) {
  if (written.mirror) order_after(lane, written.mirror->uses);
  if (read.mirror) order_after(lane, read.mirror->writes);

  const std::uint64_t number = ++lane.clock.works[lane.index];
  if (written.mirror) {
    written.mirror->writes.works[lane.index] = written.mirror->uses.works[lane.index] = number;
  }
  if (read.mirror) read.mirror->uses.works[lane.index] = number;
}

}  // namespace model
