#include "shader/code_cache.hpp"

#include <unordered_map>

#include "shader/decode/decoder.hpp"
#include "shader/wave.hpp"

namespace sim::shader {

// The same bytes decode differently in the two wave sizes. The maps never move an entry, so
// instructions can point at their successors.
struct CodeCache::Entries {
  std::unordered_map<u64, Instruction> wave32;
  std::unordered_map<u64, Instruction> wave64;
};

CodeCache::CodeCache() : entries_(std::make_unique<Entries>()) {}
CodeCache::~CodeCache() = default;

void CodeCache::invalidate() {
  entries_->wave32.clear();
  entries_->wave64.clear();
}

Instruction* CodeCache::find(const Wave& wave, Port& port) {
  auto& known = wave.lanes == 64 ? entries_->wave64 : entries_->wave32;
  if (const auto found = known.find(wave.pc); found != known.end()) return &found->second;
  auto decoded = decode(port, wave.pc, {wave.generation, wave.lanes});
  if (!decoded) return nullptr;
  return &known.emplace(wave.pc, std::move(*decoded)).first->second;
}

}  // namespace sim::shader
