// The trap handler for gfx12: what handler.inc needs to know about this generation.
// The kernel itself reads its workgroup from ttmp7 and ttmp9. They stay untouched, as does ttmp8.

.include "record.inc"

.set SPARE, 10

// Hardware registers, by number: LLVM's names for them vary between releases.
.set STATE_PRIV,      4
.set EXCEPTION_FLAGS, 17   // EXCP_FLAG_PRIV
.set EXCP_FLAG_USER,  18
.set TRAP_CTRL,       19
.set SCHED_MODE,      26

// STATE_PRIV, which the first level copied to ttmp12.
.set SCC_BIT,    9
.set HALT_BIT,   14
.set POISON_BIT, 15

// STATUS
.set NO_VGPRS_BIT, 24

// EXCP_FLAG_PRIV
.set VIOLATION_BIT,           4
.set ILLEGAL_INSTRUCTION_BIT, 6
.set HOST_TRAP_BIT,           7
.set TRANSLATION_ERROR_BIT,   12

.set TTMP1_SCHED_MODE, 26
.set TTMP1_TRAP_ID,    28

.macro wait_for_scalar_results
  s_wait_kmcnt 0
.endm

.macro wait_for_stores
  s_wait_storecnt 0
.endm

.macro wait_for_everything
  s_wait_idle
.endm

.macro load_uncached to, offset
  s_load_b32 \to, ttmp[14:15], \offset scope:SCOPE_SYS
  wait_for_scalar_results
.endm

// An older first level leaves the wave in its own scheduling mode, in which the hardware may not
// track v0 between the two instructions.
.macro store_m0 offset
  v_mov_b32 v0, m0
  s_wait_alu 0
  global_store_addtid_b32 v0, ttmp[14:15] offset:\offset scope:SCOPE_SYS
  s_wait_alu 0
.endm

.macro read_trap_id to
  s_lshr_b32 \to, ttmp1, TTMP1_TRAP_ID
.endm

// Sets `to` to 1 for a host trap and acknowledges it, or else to 0. While the flag is set, the
// first level sends every entry here, a context save too.
.macro take_host_trap to
  s_getreg_b32 \to, hwreg(EXCEPTION_FLAGS, HOST_TRAP_BIT, 1)
  s_cmp_eq_u32 \to, 0
  s_cbranch_scc1 .Lno_host_trap
  s_setreg_imm32_b32 hwreg(EXCEPTION_FLAGS, HOST_TRAP_BIT, 1), 0
.Lno_host_trap:
.endm

// Sets SCC if any is both raised and enabled.
.macro read_enabled_math_flags to, scratch
  s_getreg_b32 \to, hwreg(EXCP_FLAG_USER, 0, MATH_FLAG_BITS)
  s_getreg_b32 \scratch, hwreg(TRAP_CTRL, 0, MATH_FLAG_BITS)
  s_and_b32 \to, \to, \scratch
.endm

.macro record_state
  record_hwreg RECORD_STATE+0,  HW_REG_STATUS
  record_hwreg RECORD_STATE+4,  HW_REG_MODE
  record       RECORD_STATE+8,  ttmp12
  record_hwreg RECORD_STATE+12, EXCEPTION_FLAGS
  record_hwreg RECORD_STATE+16, EXCP_FLAG_USER
  record_hwreg RECORD_STATE+20, TRAP_CTRL
  record       RECORD_STATE+24, ttmp7
  record       RECORD_STATE+28, ttmp8
  record       RECORD_STATE+32, ttmp9
.endm

.macro return_to_wave
  // A first level that resets the scheduling mode passes the old one. Others pass 0, the safe one.
  s_bfe_u32 ttmp2, ttmp1, TTMP1_SCHED_MODE | (2 << 16)
  s_and_b32 ttmp1, ttmp1, PC_HIGH_MASK
  // EXECZ and VCCZ cannot be written, only recomputed.
  s_and_b64 exec, exec, exec
  s_and_b64 vcc, vcc, vcc
  // The other fields, such as the barrier's state, may have changed since the trap.
  s_lshr_b32 ttmp12, ttmp12, SCC_BIT
  s_setreg_b32 hwreg(SCHED_MODE, 0, 2), ttmp2
  s_setreg_b32 hwreg(STATE_PRIV, SCC_BIT, POISON_BIT - SCC_BIT + 1), ttmp12
  s_rfe_b64 ttmp[0:1]
.endm

.include "handler.inc"
