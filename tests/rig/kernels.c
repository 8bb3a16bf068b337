// Every argument takes eight bytes, as Rig::arguments lays them out.

typedef unsigned u32;
typedef unsigned long u64;

#define KERNEL __attribute__((amdgpu_kernel)) void
#define GLOBAL __attribute__((address_space(1)))
#define LDS __attribute__((address_space(3), loader_uninitialized))

#define GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()
#define ITEM(axis) __builtin_amdgcn_workitem_id_##axis()

static void barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// In groups of 64.
static u32 global_id(void) { return GROUP(x) * 64 + ITEM(x); }

KERNEL fill(GLOBAL u32* to, u64 value) { to[global_id()] = value; }
KERNEL copy(GLOBAL u32* to, GLOBAL const u32* from) { to[global_id()] = from[global_id()]; }
KERNEL increment(GLOBAL u32* values) { ++values[global_id()]; }
KERNEL store_byte(GLOBAL char* to) { *to = 1; }
KERNEL add_atomically(GLOBAL u32* sum) { __atomic_fetch_add(sum, 1, __ATOMIC_RELAXED); }

KERNEL publish(GLOBAL u32* value, GLOBAL u32* flag) {
  value[global_id()] = 42;
  __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}

KERNEL consume(GLOBAL u32* to, GLOBAL u32* value, GLOBAL u32* flag) {
  while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) __builtin_amdgcn_s_sleep(1);
  to[global_id()] = value[global_id()];
}

// In groups of 4 x 3 x 2, into an array of 16 x 16 x 16.
KERNEL mark_items(GLOBAL u32* marks) {
  const u32 x = GROUP(x) * 4 + ITEM(x);
  const u32 y = GROUP(y) * 3 + ITEM(y);
  const u32 z = GROUP(z) * 2 + ITEM(z);
  ++marks[(z * 16 + y) * 16 + x];
}

static LDS u32 exchange[256];

// In groups of 256. It waits for the host in the middle, with live registers, LDS and scratch.
KERNEL reverse(GLOBAL u32* values, GLOBAL u32* started, GLOBAL u32* go) {
  volatile u32 own[8];
  const u32 item = ITEM(x);
  const u32 index = GROUP(x) * 256 + item;
  exchange[item] = values[index];
  own[item % 8] = 1000 * index;
  barrier();
  if (item == 0) __atomic_fetch_add(started, 1, __ATOMIC_RELAXED);
  while (!__atomic_load_n(go, __ATOMIC_RELAXED)) __builtin_amdgcn_s_sleep(1);
  values[index] = exchange[255 - item] + own[item % 8];
}

KERNEL spin(GLOBAL u32* started, GLOBAL u32* go) {
  if (ITEM(x) == 0) __atomic_fetch_add(started, 1, __ATOMIC_RELAXED);
  while (!__atomic_load_n(go, __ATOMIC_RELAXED)) __builtin_amdgcn_s_sleep(1);
}

KERNEL read_unwritten(GLOBAL u32* to) {
  volatile u32 own[8];
  u32 vgpr;
  __asm__ volatile("v_mov_b32 %0, v20" : "=v"(vgpr) : : "v20");
  to[0] = vgpr;
  to[1] = *(volatile __attribute__((address_space(3))) u32*)&exchange[ITEM(x)];
  to[2] = own[ITEM(x) % 8];
}

KERNEL read_hardware_id(GLOBAL u32* ids) {
  ids[GROUP(x)] = __builtin_amdgcn_s_getreg(23 | 31 << 11);
}

KERNEL read_dispatch_packet(GLOBAL u32* to) {
  to[0] = ((__attribute__((address_space(4))) const u32*)__builtin_amdgcn_dispatch_ptr())[3];
}

KERNEL ring_doorbell(GLOBAL u32* value, GLOBAL u64* write_pointer, GLOBAL u64* doorbell, u64 end) {
  *value = 7;
  __atomic_store_n(write_pointer, end, __ATOMIC_RELEASE);
  __atomic_store_n(doorbell, end, __ATOMIC_RELEASE);
}

KERNEL trap_then_store(GLOBAL u32* to) {
  __asm__ volatile("s_trap 3" : : : "memory");
  *to = 1;
}

KERNEL abort_kernel(void) { __builtin_trap(); }
KERNEL illegal_instruction(void) { __asm__ volatile(".long 0xBFFF0000"); }

// In groups of 16 x 16. The simulator's SHADER_CYCLES counts the instructions of a wave.
KERNEL matmul(GLOBAL float* c, GLOBAL const float* a, GLOBAL const float* b, u64 size,
              GLOBAL u32* instructions) {
  const u32 n = size;
  const u32 column = GROUP(x) * 16 + ITEM(x);
  const u32 row = GROUP(y) * 16 + ITEM(y);
  float sum = 0;
  for (u32 k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
  if (row == 0 && column == 0) *instructions = __builtin_amdgcn_s_getreg(29 | 19 << 11);
}
