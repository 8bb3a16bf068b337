// LLVM's assembler, which knows the encodings independently of the simulator.
#pragma once

#include <string>
#include <vector>

#include "shader/decode/semantics.hpp"

namespace sim::shader::test {

using Code = std::vector<u32>;

inline constexpr Target gfx1100{Generation::gfx11, 32};
inline constexpr Target gfx1100_wave64{Generation::gfx11, 64};
inline constexpr Target gfx1151{Generation::gfx11_5, 32};
inline constexpr Target gfx1201{Generation::gfx12, 32};
inline constexpr Target gfx1201_wave64{Generation::gfx12, 64};

inline const char* processor(Target target) {
  constexpr std::array names{"gfx1100", "gfx1151", "gfx1201"};
  return names[static_cast<unsigned>(target.generation)];
}

std::string name_of(Target target);

// Each program gets an s_endpgm. A '|' with a space on both sides separates instructions.
std::vector<Code> assemble(Target target, const std::vector<std::string>& programs);

}  // namespace sim::shader::test
