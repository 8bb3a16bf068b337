#include "program.hpp"

#include "model_kernels.hpp"

namespace model {

Program::Program(std::uint32_t seed, std::string& listing)
    : random_(seed),
      listing_(listing),
      gpu_(bw::Device::open({.on_unheard_fault = [this](const bw::Fault&) { ++unheard_faults_; }})),
      module_(gpu_.load(model_kernels)) {
  for (std::size_t index = 0; index < queue_count; ++index) {
    lanes_[index].index = index;
    draw_queue(lanes_[index]);
  }
  for (auto& mirror : mirrors_) mirror = draw_buffer(draw_lane());
}

void Program::run(int actions) {
  using Action = void (Program::*)(Lane&);
  constexpr std::pair<Action, std::size_t> weights[] = {
      {&Program::launch, 60},  {&Program::copy, 10},        {&Program::fill, 6},
      {&Program::upload, 6},   {&Program::download, 8},     {&Program::write_on_host, 8},
      {&Program::prepare, 3},  {&Program::submit, 14},      {&Program::change_plan, 10},
      {&Program::batch, 6},    {&Program::use_fence, 14},   {&Program::check_output, 2},
      {&Program::look_in, 3},  {&Program::drop_handle, 12}, {&Program::abort, 2},
      {&Program::time_out, 2}, {&Program::cancel, 2}};
  std::vector<Action> urn;
  for (const auto& [action, weight] : weights) urn.insert(urn.end(), weight, action);

  // Work stays on a queue for a while, since each change of queue tends to bring a wait.
  Lane* lane = &draw_lane();
  for (int done = 0; done < actions; ++done) {
    if (one_in(4)) lane = &draw_lane();
    (this->*urn[below(urn.size())])(*lane);
  }

  for (const auto& mirror : mirrors_) compare(draw_lane(), {mirror, 0, mirror->expected.size()});
  for (Lane& each : lanes_) {
    check_output(each);
    each.queue.reset();
  }
  require(unheard_faults_ == 0, "a fault was passed on that had been heard, or never happened");
}

}  // namespace model
