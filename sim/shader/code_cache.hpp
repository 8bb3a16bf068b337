// Decoded instructions by address. Like the instruction cache that it stands for, it goes on
// serving old code until it is invalidated. It belongs to one thread at a time, and serves one
// address space on one GPU.
#pragma once

#include <memory>

#include "shader/types.hpp"

namespace sim::shader {

class Port;
struct Instruction;
struct Wave;

class CodeCache {
 public:
  CodeCache();
  ~CodeCache();

  // Not while `run` is using the cache.
  void invalidate();

  // The instruction at the wave's PC, or null if fetching it faults.
  Instruction* find(const Wave& wave, Port& port);

 private:
  struct Entries;
  std::unique_ptr<Entries> entries_;
};

}  // namespace sim::shader
