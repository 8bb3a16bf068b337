#include "shader/scoreboard.hpp"

namespace sim::shader {

void Scoreboard::expect(Stream stream, RegisterRange registers, u64 pc) {
  awaits_results_ = true;
  const size_t end = size_t{registers.first} + registers.count;
  if (slots_.size() < end) slots_.resize(end);
  const unsigned which = stream == streams_of(registers)[0] ? 0 : 1;
  for (size_t half = registers.first; half < end; ++half) {
    slots_[half].ticket[which] = counter(stream).issued;
    slots_[half].pc = pc;
  }
}

}  // namespace sim::shader
