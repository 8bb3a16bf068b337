// Hot loops are compiled once for each of these, and the choice is made when code is decoded.
#pragma once

#include <array>

#include "shader/decode/semantics.hpp"

#define SHADER_FOR_BASELINE [[gnu::flatten]]
#define SHADER_FOR_AVX2 [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt")]]
#define SHADER_FOR_AVX512 \
  [[gnu::flatten,         \
    gnu::target("avx512f,avx512vl,avx512dq,avx512bw,avx512cd,avx2,fma,bmi,bmi2,lzcnt,popcnt")]]

namespace sim::shader {

enum class HostIsa : u8 { baseline, avx2, avx512 };

// The best that this CPU has, within the limit.
HostIsa host_isa();

// For code decoded from now on, so that tests and benchmarks can reach every version.
void limit_host_isa(HostIsa limit);

template <class T>
T for_this_host(const std::array<T, host_isa_count>& versions) {
  return versions[static_cast<unsigned>(host_isa())];
}

// The three versions of a handler, with everything that it calls inlined into each.
template <Handler Function>
struct HandlerVersions {
  SHADER_FOR_BASELINE static void baseline(Context& context, const Instruction& instruction) {
    Function(context, instruction);
  }
  SHADER_FOR_AVX2 static void avx2(Context& context, const Instruction& instruction) {
    Function(context, instruction);
  }
  SHADER_FOR_AVX512 static void avx512(Context& context, const Instruction& instruction) {
    Function(context, instruction);
  }
  static Handler best() { return for_this_host<Handler>({baseline, avx2, avx512}); }
};

}  // namespace sim::shader
