// The second-level trap handler: find the cause, store a record, tell the kernel, park the wave.
// gfx11.s and gfx12.s supply what differs between the generations, and then include this file.
//
// Linux's first-level handler jumps here with
//   ttmp0, ttmp1    the PC; the upper half of ttmp1 holds the trap id
//   ttmp11          bit 23 set if a debugger is attached
//   ttmp12          the register that holds SCC and HALT, as it was before the trap
//   ttmp14, ttmp15  the trap area
//
// Every register of the kernel is left as it was found, since the report reads them from the
// context-save area. Nothing here loops: a wave inside a trap handler cannot be saved, and a queue
// that cannot be preempted costs a reset of the whole GPU.

// Numbers of trap temporaries. The generation's file names one more, SPARE.
.set SAVED_EXEC, 2   // and 3
.set SAVED_V0,   4
.set SAVED_M0,   5
.set CAUSE,      13

.set TRAP_ID_ABORT,     2
.set TRAP_ID_DEBUGTRAP, 3
.set DOORBELL_ID_BITS,  10
.set DOORBELL_ID_MASK,  (1 << DOORBELL_ID_BITS) - 1
.set PC_HIGH_MASK,      0xffff
.set MATH_FLAG_BITS,    7

// Adds one CAUSE_ bit to the cause word if SCC is set.
.macro raise_if_scc bit
  s_cbranch_scc0 .Lnot_raised\@
  s_bitset1_b32 ttmp[CAUSE], \bit
.Lnot_raised\@:
.endm

// Values reach v0 through m0. Once a vector instruction has read a scalar register, gfx12 needs a
// wait after each write to it, which the first-level handler does not expect. m0 is exempt.
.macro record offset, value
  s_mov_b32 m0, \value
  store_m0 \offset
.endm

.macro record_hwreg offset, id
  s_getreg_b32 m0, hwreg(\id)
  store_m0 \offset
.endm

.macro read_doorbell_id to
  s_sendmsg_rtn_b32 \to, sendmsg(MSG_RTN_GET_DOORBELL)
  wait_for_scalar_results
  s_and_b32 \to, \to, DOORBELL_ID_MASK
.endm

// Appends `bits` bits of HW_ID1, from bit `low`, to the slot number in ttmp2.
.macro append_to_slot low, bits
  s_getreg_b32 ttmp3, hwreg(HW_REG_HW_ID1, \low, \bits)
  s_lshl_b32 ttmp2, ttmp2, \bits
  s_or_b32 ttmp2, ttmp2, ttmp3
.endm

.text
entry:
  // The kernel's last accesses may still raise a violation, or land in v0.
  wait_for_everything

  // A host trap is not the wave's doing, and its trap id names no instruction.
  read_trap_id ttmp2
  take_host_trap ttmp3
  s_cmp_eq_u32 ttmp3, 0
  s_cselect_b32 ttmp2, ttmp2, 0

  // Only a host trap brings a parked wave back here, and it has been reported.
  s_bitcmp1_b32 ttmp12, HALT_BIT
  s_cbranch_scc1 leave

  s_and_b32 ttmp[CAUSE], ttmp1, PC_HIGH_MASK
  s_lshl_b32 ttmp4, ttmp2, CAUSE_TRAP_ID
  s_or_b32 ttmp[CAUSE], ttmp[CAUSE], ttmp4

find_exceptions:
  read_enabled_math_flags ttmp4, ttmp5
  raise_if_scc CAUSE_MATH_ERROR

  s_getreg_b32 ttmp4, hwreg(EXCEPTION_FLAGS)
  s_bitcmp1_b32 ttmp4, ILLEGAL_INSTRUCTION_BIT
  raise_if_scc CAUSE_ILLEGAL_INSTRUCTION

  // A violation is of the aperture only when the address was never translated.
  s_bitcmp1_b32 ttmp4, TRANSLATION_ERROR_BIT
  raise_if_scc CAUSE_MEMORY_VIOLATION
  s_and_b32 ttmp4, ttmp4, (1 << TRANSLATION_ERROR_BIT) | (1 << VIOLATION_BIT)
  s_cmp_eq_u32 ttmp4, 1 << VIOLATION_BIT
  raise_if_scc CAUSE_APERTURE_VIOLATION

  s_cmp_eq_u32 ttmp2, 0
  s_cbranch_scc1 without_s_trap
  s_cmp_eq_u32 ttmp2, TRAP_ID_DEBUGTRAP
  s_cbranch_scc1 debugtrap
  s_cmp_eq_u32 ttmp2, TRAP_ID_ABORT
  s_cbranch_scc0 raise_trap
  s_bitset1_b32 ttmp[CAUSE], CAUSE_ABORT
  s_branch report

debugtrap:
  load_uncached ttmp4, AREA_DEBUGGER_MASK
  s_and_b32 ttmp4, ttmp4, ttmp11
  s_cbranch_scc1 raise_trap
  s_lshr_b32 ttmp4, ttmp[CAUSE], CAUSE_EXCEPTIONS
  s_cbranch_scc1 report
  s_add_u32 ttmp0, ttmp0, 4
  s_addc_u32 ttmp1, ttmp1, 0
  s_branch leave

without_s_trap:
  s_lshr_b32 ttmp4, ttmp[CAUSE], CAUSE_EXCEPTIONS
  s_cbranch_scc1 report
  s_cmp_lg_u32 ttmp3, 0
  s_cbranch_scc1 leave
  // A watchpoint or a single step would come straight back, so it is reported as a trap.

raise_trap:
  s_bitset1_b32 ttmp[CAUSE], CAUSE_TRAP

report:
  s_mov_b32 ttmp[SAVED_M0], m0

  // A wave that has given up its VGPRs has no way to store.
  s_getreg_b32 ttmp2, hwreg(HW_REG_STATUS)
  s_bitcmp1_b32 ttmp2, NO_VGPRS_BIT
  s_cbranch_scc1 interrupt

find_record:
  // The tag of this queue's records.
  read_doorbell_id ttmp2
  s_lshl_b32 ttmp2, ttmp2, 2
  load_uncached ttmp[SPARE], ttmp2

  // No other wave can have this slot while this one is in the handler.
  s_getreg_b32 ttmp2, hwreg(HW_REG_HW_ID1, 18, 3)   // shader engine
  append_to_slot 16, 1                              // shader array
  append_to_slot 8, 6                               // WGP and SIMD
  append_to_slot 0, 4                               // wave, of 16
  s_lshl_b32 ttmp2, ttmp2, RECORD_BYTES_LOG2
  s_add_u32 ttmp2, ttmp2, AREA_RECORDS
  s_add_u32 ttmp14, ttmp14, ttmp2
  s_addc_u32 ttmp15, ttmp15, 0

store_record:
  // There are no scalar stores, so borrow lane 0 of v0, which every wave has.
  s_mov_b64 ttmp[SAVED_EXEC:SAVED_EXEC + 1], exec
  s_mov_b64 exec, 1
  v_readlane_b32 ttmp[SAVED_V0], v0, 0

  // The host may be reading an older record here. It trusts one whose tag did not change.
  record RECORD_TAG, 0
  wait_for_stores
  record RECORD_PC_LOW, ttmp0
  record RECORD_CAUSE, ttmp[CAUSE]
  record RECORD_EXEC_LOW, ttmp[SAVED_EXEC]
  record RECORD_EXEC_HIGH, ttmp[SAVED_EXEC + 1]
  record_hwreg RECORD_HW_ID1, HW_REG_HW_ID1
  record_hwreg RECORD_HW_ID2, HW_REG_HW_ID2
  record_state
  wait_for_stores
  record RECORD_TAG, ttmp[SPARE]
  wait_for_stores   // The record must be there before the interrupt.

  s_mov_b32 m0, ttmp[SAVED_V0]
  v_mov_b32 v0, m0
  wait_for_everything
  s_mov_b64 exec, ttmp[SAVED_EXEC:SAVED_EXEC + 1]

interrupt:
  // Nothing in it comes from memory, which a wild kernel may have overwritten.
  read_doorbell_id ttmp3
  s_lshr_b32 ttmp2, ttmp[CAUSE], CAUSE_EXCEPTIONS
  s_lshl_b32 ttmp2, ttmp2, DOORBELL_ID_BITS
  s_or_b32 m0, ttmp2, ttmp3
  s_nop 0
  s_sendmsg sendmsg(MSG_INTERRUPT)
  wait_for_scalar_results
  s_mov_b32 m0, ttmp[SAVED_M0]

park:
  // After a preemption another wave can take this slot and its record. So the wave also keeps the
  // facts in temporaries that are saved with it.
  s_mov_b32 ttmp[SPARE], ttmp0
  s_getreg_b32 ttmp4, hwreg(HW_REG_HW_ID1)
  s_getreg_b32 ttmp5, hwreg(HW_REG_HW_ID2)

  // Halt away from the kernel: a wave halted at s_endpgm or a VGPR release cannot be saved.
  s_getpc_b64 ttmp[0:1]
.Lafter_getpc:
  s_add_u32 ttmp0, ttmp0, parked - .Lafter_getpc
  s_addc_u32 ttmp1, ttmp1, 0
  s_bitset1_b32 ttmp12, HALT_BIT

leave:
  return_to_wave

parked:
  s_sethalt 1
  s_branch parked

// Instruction prefetch reads up to three 128-byte lines past the current one.
.set S_CODE_END, 0xbf9f0000
.p2alignl 7, S_CODE_END
.fill 3 * 128 / 4, 4, S_CODE_END
