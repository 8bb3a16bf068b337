// How a launch's few hundred bytes get to memory quickly.
#pragma once

#include <cstddef>
#include <cstring>

#include <barewave/detail/repeater.hpp>

namespace barewave::queue {

inline constexpr std::size_t cache_line_bytes = 64;

/// The fence before a doorbell waits for every store that missed the cache, so each launch asks for
/// the next one's lines. Compilers give only a read prefetch unless they are told the CPU.
inline void prefetch_for_writing(const void* line) {
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(line)));
}

/// A memcpy in pieces of 32 bytes, where compilers would choose 16.
template <std::size_t Bytes>
[[gnu::always_inline]] inline void copy_wide(void* to, const void* from) {
  constexpr std::size_t piece_bytes = 32;
  using Piece [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = char;
  if constexpr (Bytes < piece_bytes) {
    std::memcpy(to, from, Bytes);
  } else {
    *static_cast<Piece*>(to) = *static_cast<const Piece*>(from);
    copy_wide<Bytes - piece_bytes>(static_cast<Piece*>(to) + 1,
                                   static_cast<const Piece*>(from) + 1);
  }
}

template <detail::Repeater::Send Send>
[[gnu::flatten, gnu::target("avx")]] void with_avx(detail::Repeater& repeater) noexcept {
  Send(repeater);
}

/// `Send`, compiled for the widest stores that this CPU has.
template <detail::Repeater::Send Send>
detail::Repeater::Send widest() {
  return __builtin_cpu_supports("avx") ? with_avx<Send> : Send;
}

}  // namespace barewave::queue
