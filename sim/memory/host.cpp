#include "memory/host.hpp"

#include "machine/pages.hpp"

namespace sim::host {
namespace {

// Volatile keeps the loops from becoming library calls, which sanitizers intercept.
using Word [[gnu::may_alias]] = volatile u64;
constexpr u32 line_words = line_bytes / sizeof(u64);

}  // namespace

__attribute__((no_sanitize("address", "thread"))) void copy_line(std::byte* to,
                                                                 const std::byte* from) {
  for (u32 word = 0; word < line_words; ++word) {
    reinterpret_cast<Word*>(to)[word] = reinterpret_cast<const Word*>(from)[word];
  }
}

__attribute__((no_sanitize("address", "thread"))) bool same_line(const std::byte* first,
                                                                 const std::byte* second) {
  u64 difference = 0;
  for (u32 word = 0; word < line_words; ++word) {
    difference |=
        reinterpret_cast<const Word*>(first)[word] ^ reinterpret_cast<const Word*>(second)[word];
  }
  return difference == 0;
}

}  // namespace sim::host
