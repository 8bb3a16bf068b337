// The trap area, as driver/fault/trap_area.hpp declares it.

.set AREA_TAGS,          0x0000   // one dword for each doorbell id
.set AREA_DEBUGGER_MASK, 0x1000
.set AREA_RECORDS,       0x2000   // one record for each hardware wave slot

.set RECORD_BYTES_LOG2,  6
.set RECORD_TAG,         0
.set RECORD_PC_LOW,      4
.set RECORD_CAUSE,       8
.set RECORD_EXEC_LOW,    12
.set RECORD_EXEC_HIGH,   16
.set RECORD_HW_ID1,      20
.set RECORD_HW_ID2,      24
.set RECORD_STATE,       28       // nine dwords, which differ by generation

// The cause word: PC bits 47:32, the trap id, and a bit for each of KFD's codes 1 to 6.
.set CAUSE_TRAP_ID,             16
.set CAUSE_EXCEPTIONS,          24
.set CAUSE_ABORT,               CAUSE_EXCEPTIONS + 0
.set CAUSE_TRAP,                CAUSE_EXCEPTIONS + 1
.set CAUSE_MATH_ERROR,          CAUSE_EXCEPTIONS + 2
.set CAUSE_ILLEGAL_INSTRUCTION, CAUSE_EXCEPTIONS + 3
.set CAUSE_MEMORY_VIOLATION,    CAUSE_EXCEPTIONS + 4
.set CAUSE_APERTURE_VIOLATION,  CAUSE_EXCEPTIONS + 5
