// LLVM's description of one GPU, and a context to work in. One thread at a time.
#pragma once

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace barewave::mc {

/// LLVM 19 does not know gfx1153, whose instructions are those of gfx1152.
bool needs_stand_in(std::string_view processor);

struct Machine {
  /// Throws an Error unless `processor` is a gfx11 or gfx12 target.
  Machine(std::string_view processor, std::uint32_t wave_size);

  const llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::MCTargetOptions options;
  const llvm::Target& target;
  const std::unique_ptr<llvm::MCRegisterInfo> registers;
  const std::unique_ptr<llvm::MCAsmInfo> syntax;
  const std::unique_ptr<llvm::MCInstrInfo> instructions;
  const std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  llvm::SourceMgr sources;
  llvm::MCContext context;
};

}  // namespace barewave::mc
