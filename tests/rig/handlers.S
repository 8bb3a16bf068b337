// Second-level trap handlers, some of them wrong on purpose, and a kernel counted by hand.

#ifdef __GFX12__
#define WAIT_FOR_STORES s_wait_storecnt 0
#define WAIT_FOR_MESSAGE s_wait_kmcnt 0
#define STATUS_REGISTER HW_REG_STATE_PRIV
#define HALT_BIT 14
#define SCC_BIT 9
#else
#define WAIT_FOR_STORES s_waitcnt_vscnt null, 0
#define WAIT_FOR_MESSAGE s_waitcnt lgkmcnt(0)
#define STATUS_REGISTER HW_REG_STATUS
#define HALT_BIT 13
#define SCC_BIT 0
#endif

.macro function name
  .globl \name
  .p2align 8
  .type \name, @function
\name:
.endm

// Stores ttmp0 and ttmp1 at the start of the trap memory.
.macro record
  v_mov_b32 v0, 0
  v_mov_b32 v2, ttmp0
  v_mov_b32 v3, ttmp1
  global_store_b64 v0, v[2:3], ttmp[14:15]
.endm

.macro interrupt_and_halt
  s_sendmsg_rtn_b32 ttmp2, sendmsg(MSG_RTN_GET_DOORBELL)
  WAIT_FOR_MESSAGE
  s_and_b32 ttmp2, ttmp2, 0x3FF
  s_or_b32 m0, ttmp2, 0x400
  s_nop 0
  s_sendmsg sendmsg(MSG_INTERRUPT)
  s_setreg_imm32_b32 hwreg(STATUS_REGISTER, HALT_BIT, 1), 1
  s_and_b32 ttmp1, ttmp1, 0xFFFF
  s_rfe_b64 ttmp[0:1]
.endm

.macro skip_the_trap
  s_add_u32 ttmp0, ttmp0, 4
  s_addc_u32 ttmp1, ttmp1, 0
  s_and_b32 ttmp1, ttmp1, 0xFFFF
  s_bitcmp1_b32 ttmp12, SCC_BIT
  s_rfe_b64 ttmp[0:1]
.endm

.text

function handler_that_reports
  record
  WAIT_FOR_STORES
  interrupt_and_halt

function handler_that_does_not_wait
  record
  interrupt_and_halt

function handler_that_resumes
  skip_the_trap

function handler_that_clobbers_the_group_id
  s_not_b32 ttmp9, ttmp9
  skip_the_trap

function handler_that_clobbers_an_sgpr
  s_not_b32 s40, s40
  skip_the_trap

function handler_that_spins
1:
  s_branch 1b

// Each wave executes 3 VALU, 2 SALU and 1 SMEM instruction.
function counted
  s_load_b32 s4, s[0:1]
  s_mov_b32 s2, 1
  s_mov_b32 s3, 2
  v_mov_b32 v1, 1
  v_mov_b32 v2, 2
  v_mov_b32 v3, 3
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel counted
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
  .amdhsa_wavefront_size32 1
.end_amdhsa_kernel
