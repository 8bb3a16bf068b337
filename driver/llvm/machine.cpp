#include "machine.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/TargetParser.h>

#include <mutex>
#include <string>

#include "fail.hpp"

namespace barewave::mc {
namespace {

#if LLVM_VERSION_MAJOR >= 22
const llvm::Triple& as_argument(const llvm::Triple& triple) { return triple; }
#else
const std::string& as_argument(const llvm::Triple& triple) { return triple.str(); }
#endif

const llvm::Target& find_target(const llvm::Triple& triple) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUDisassembler();
  });
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(as_argument(triple), error);
  if (target == nullptr) fail("LLVM has no AMDGPU target: {}", error);
  return *target;
}

/// LLVM would print a warning about an unknown name, and go on.
std::string_view checked(std::string_view processor) {
  if (needs_stand_in(processor)) return "gfx1152";
  const unsigned major = llvm::AMDGPU::getIsaVersion(processor).Major;
  if (major != 11 && major != 12) {
    fail("'{}' is not a gfx11 or gfx12 target, such as gfx1100", processor);
  }
  return processor;
}

const char* features(std::uint32_t wave_size) {
  if (wave_size != 32 && wave_size != 64) fail("a wave has 32 or 64 lanes, not {}", wave_size);
  return wave_size == 32 ? "+wavefrontsize32" : "+wavefrontsize64";
}

}  // namespace

bool needs_stand_in(std::string_view processor) {
  return processor == "gfx1153" && llvm::AMDGPU::getIsaVersion(processor).Major == 0;
}

Machine::Machine(std::string_view processor, std::uint32_t wave_size)
    : target(find_target(triple)),
      registers(target.createMCRegInfo(as_argument(triple))),
      syntax(target.createMCAsmInfo(*registers, as_argument(triple), options)),
      instructions(target.createMCInstrInfo()),
      subtarget(target.createMCSubtargetInfo(as_argument(triple), checked(processor),
                                             features(wave_size))),
      context(triple, syntax.get(), registers.get(), subtarget.get(), &sources, &options) {}

}  // namespace barewave::mc
