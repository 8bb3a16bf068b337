// The trap handler for gfx11 and gfx11.5: what handler.inc needs to know about this generation.
// The hardware left the wave's identity in ttmp6 and ttmp8 to ttmp11, which stay untouched.

.include "record.inc"

.set SPARE, 7

// STATUS, which the first level copied to ttmp12.
.set HALT_BIT,     13
.set NO_VGPRS_BIT, 24

.set EXCEPTION_FLAGS,         3   // TRAPSTS
.set VIOLATION_BIT,           8
.set ILLEGAL_INSTRUCTION_BIT, 11
.set HOST_TRAP_BIT,           16
.set TRANSLATION_ERROR_BIT,   28

.set MODE_MATH_ENABLES,   12
.set TTMP1_TRAP_ID,       16
.set TTMP1_HOST_TRAP_BIT, 24
.set IB_STS2,             28   // Holds the wave size. LLVM has no name for it.

.macro wait_for_scalar_results
  s_waitcnt lgkmcnt(0)
.endm

.macro wait_for_stores
  s_waitcnt_vscnt null, 0
.endm

.macro wait_for_everything
  s_waitcnt 0
  wait_for_stores
  s_waitcnt_depctr 0
.endm

.macro load_uncached to, offset
  s_load_b32 \to, ttmp[14:15], \offset glc
  wait_for_scalar_results
.endm

.macro store_m0 offset
  v_mov_b32 v0, m0
  global_store_addtid_b32 v0, ttmp[14:15] offset:\offset glc slc
.endm

.macro read_trap_id to
  s_bfe_u32 \to, ttmp1, TTMP1_TRAP_ID | (8 << 16)
.endm

// Sets `to` to 1 for a host trap and acknowledges it, or else to 0.
.macro take_host_trap to
  s_bfe_u32 \to, ttmp1, TTMP1_HOST_TRAP_BIT | (1 << 16)
  s_cbranch_scc0 .Lno_host_trap
  s_setreg_imm32_b32 hwreg(EXCEPTION_FLAGS, HOST_TRAP_BIT, 1), 0
.Lno_host_trap:
.endm

// Sets SCC if any is both raised and enabled.
.macro read_enabled_math_flags to, scratch
  s_getreg_b32 \to, hwreg(EXCEPTION_FLAGS, 0, MATH_FLAG_BITS)
  s_getreg_b32 \scratch, hwreg(HW_REG_MODE, MODE_MATH_ENABLES, MATH_FLAG_BITS)
  s_and_b32 \to, \to, \scratch
.endm

.macro record_state
  record       RECORD_STATE+0,  ttmp12
  record_hwreg RECORD_STATE+4,  HW_REG_MODE
  record_hwreg RECORD_STATE+8,  EXCEPTION_FLAGS
  record_hwreg RECORD_STATE+12, IB_STS2
  record       RECORD_STATE+16, ttmp6
  record       RECORD_STATE+20, ttmp8
  record       RECORD_STATE+24, ttmp9
  record       RECORD_STATE+28, ttmp10
  record       RECORD_STATE+32, ttmp11
.endm

.macro return_to_wave
  s_and_b32 ttmp1, ttmp1, PC_HIGH_MASK
  // EXECZ and VCCZ cannot be written, only recomputed.
  s_and_b64 exec, exec, exec
  s_and_b64 vcc, vcc, vcc
  s_setreg_b32 hwreg(HW_REG_STATUS), ttmp12
  s_rfe_b64 ttmp[0:1]
.endm

.include "handler.inc"
