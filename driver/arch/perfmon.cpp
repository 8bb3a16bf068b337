#include "arch/perfmon.hpp"

namespace barewave::arch::perfmon {
namespace {

// clang-format off
//                                  name    scope            slots SPM slots, block  64 bits
constexpr BlockRegisters grbm      {"GRBM", Scope::gpu,      2,    0,  0,            true,
                                    {0xD840, 0xD841}, {0xD040, 0xD043}};
// Two selects share each 32-bit counter. Only SPM can use the odd ones.
constexpr BlockRegisters sq        {"SQ",   Scope::wgp,      8,    16, 17,           false,
                                    {0xD9C0, 0xD9C2, 0xD9C4, 0xD9C6, 0xD9C8, 0xD9CA, 0xD9CC, 0xD9CE},
                                    {0xD1C0, 0xD1C2, 0xD1C4, 0xD1C6, 0xD1C8, 0xD1CA, 0xD1CC, 0xD1CE}};
constexpr BlockRegisters gfx10_sq  {"SQ",   Scope::engine,   0,    16, 9,            true,
                                    {0xD9C0}, {}};
constexpr BlockRegisters gl2c      {"GL2C", Scope::l2_block, 4,    4,  8,            true,
                                    {0xDB80, 0xDB82, 0xDB84, 0xDB85}, {0xD380, 0xD382, 0xD384, 0xD386}};
constexpr BlockRegisters gfx12_gl2c{"GL2C", Scope::l2_block, 4,    4,  8,            true,
                                    {0xDB80, 0xDB82, 0xDB84, 0xDB86}, {0xD380, 0xD382, 0xD384, 0xD386}};
constexpr BlockRegisters ta        {"TA",   Scope::cu,       2,    4,  5,            true,
                                    {0xDAC0, 0xDAC2}, {0xD2C0, 0xD2C2}};
// clang-format on

constexpr Hardware gfx10{
    .by_block = {grbm, gfx10_sq, gl2c, ta},
    .muxsel = {.counter = {5, 0}, .instance = {15, 11}, .array = {10}, .block = {9, 6}},
    .muxsel_rams = {.global = 0xDC89, .engine = 0xDC87},
    .timestamp_muxsels = {0xF0F0, 0xF0F0, 0xF0F0, 0xF0F0},
    .has_one_segment_size = false,
    .gates_spm_clock = true,
    .can_stop_spm = false,
    .ring_pointer_unit = 1};

constexpr Hardware gfx11{
    .by_block = {grbm, sq, gl2c, ta},
    .muxsel = {.counter = {4, 0}, .instance = {9, 5}, .array = {10}, .block = {15, 11}},
    .muxsel_rams = {.global = 0xDC88, .engine = 0xDC8A},
    .timestamp_muxsels = {0xF840, 0xF841, 0xF842, 0xF843},
    .has_one_segment_size = true,
    .gates_spm_clock = false,
    .can_stop_spm = true,
    .ring_pointer_unit = 32};

constexpr Hardware gfx12 = [] {
  Hardware changed = gfx11;
  changed.by_block = {grbm, sq, gfx12_gl2c, ta};
  changed.ring_pointer_unit = 1;
  return changed;
}();

constexpr std::uint16_t absent = Event::absent;

// The cache events are those that Mesa and rocprofiler use. AMD's enum headers give others.
// clang-format off
constexpr auto event_table = std::to_array<Event>({
//  name                           block        gfx11   gfx12
  {"GRBM_COUNT",                   Block::grbm, 0,      0,      "Clocks"},
  {"GRBM_GUI_ACTIVE",              Block::grbm, 2,      2,      "Clocks in which the GPU was busy"},
  {"SQ_BUSY_CYCLES",               Block::sq,   3,      3,      "Clocks in which a WGP held waves"},
  {"SQ_WAVES",                     Block::sq,   4,      4,      "Waves started"},
  {"SQ_WAVE_CYCLES",               Block::sq,   24,     24,     "The time that waves lived, summed"},
  {"SQ_WAIT_ANY",                  Block::sq,   35,     27,     "The time that waves waited, summed"},
  {"SQ_INSTS_VALU",                Block::sq,   62,     50,     "Vector ALU instructions"},
  {"SQ_INSTS_SALU",                Block::sq,   58,     46,     "Scalar ALU instructions"},
  {"SQ_INSTS_SMEM",                Block::sq,   59,     47,     "Scalar memory instructions"},
  {"SQ_INSTS_LDS",                 Block::sq,   57,     45,     "LDS instructions"},
  {"SQ_INSTS_BRANCH",              Block::sq,   49,     40,     "Branch instructions"},
  {"SQ_INSTS_FLAT",                Block::sq,   56,     44,     "Flat memory instructions"},
  {"SQ_INSTS_TEX_LOAD",            Block::sq,   66,     54,     "Loads sent to the vector memory unit"},
  {"SQ_INSTS_TEX_STORE",           Block::sq,   67,     55,     "Stores sent to the vector memory unit"},
  {"SQC_LDS_BANK_CONFLICT",        Block::sq,   256,    288,    "Clocks lost to LDS bank conflicts"},
  {"SQC_ICACHE_HITS",              Block::sq,   270,    302,    "Instruction cache hits"},
  {"SQC_ICACHE_MISSES",            Block::sq,   271,    303,    "Instruction cache misses"},
  {"SQC_ICACHE_MISSES_DUPLICATE",  Block::sq,   272,    304,    "Instruction cache misses on a line already asked for"},
  {"SQC_DCACHE_HITS",              Block::sq,   294,    326,    "Scalar cache hits"},
  {"SQC_DCACHE_MISSES",            Block::sq,   295,    327,    "Scalar cache misses"},
  {"SQC_DCACHE_MISSES_DUPLICATE",  Block::sq,   296,    328,    "Scalar cache misses on a line already asked for"},
  {"GL2C_REQ",                     Block::gl2c, 3,      3,      "L2 requests"},
  {"GL2C_HIT",                     Block::gl2c, 42,     41,     "L2 hits"},
  {"GL2C_MISS",                    Block::gl2c, 43,     42,     "L2 misses"},
  {"GL2C_EA_RDREQ_32B",            Block::gl2c, 99,     146,    "Reads of 32 bytes by the L2"},
  {"GL2C_EA_RDREQ_64B",            Block::gl2c, 100,    147,    "Reads of 64 bytes by the L2"},
  {"GL2C_EA_RDREQ_96B",            Block::gl2c, 101,    absent, "Reads of 96 bytes by the L2"},
  {"GL2C_EA_RDREQ_128B",           Block::gl2c, 102,    148,    "Reads of 128 bytes by the L2"},
  {"GL2C_EA_RDREQ_256B",           Block::gl2c, absent, 149,    "Reads of 256 bytes by the L2"},
  {"GL2C_EA_WRREQ",                Block::gl2c, 83,     108,    "Writes of 32 or 64 bytes by the L2"},
  {"GL2C_EA_WRREQ_64B",            Block::gl2c, 85,     114,    "Writes of 64 bytes by the L2"},
  {"TA_BUSY",                      Block::ta,   15,     15,     "Clocks in which a CU's vector memory unit was busy"},
});
// clang-format on

}  // namespace

const Hardware& hardware(Isa isa) { return isa == Isa::gfx11 ? gfx11 : gfx12; }
const Hardware& gfx10_hardware() { return gfx10; }

std::optional<std::uint16_t> Event::number(Isa isa) const {
  const std::uint16_t number = isa == Isa::gfx11 ? gfx11 : gfx12;
  return number == absent ? std::nullopt : std::optional(number);
}

std::span<const Event> events() { return event_table; }

}  // namespace barewave::arch::perfmon
