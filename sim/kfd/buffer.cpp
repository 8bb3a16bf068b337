#include "buffer.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "machine/options.hpp"

namespace sim::kfd {
namespace {

constexpr std::uint64_t first_map_offset = std::uint64_t{1} << 32;

std::atomic<std::uint64_t> next_map_offset = first_map_offset;
std::array<std::atomic<std::uint64_t>, max_gpus> vram_in_use;
std::atomic<std::uint64_t> gtt_in_use;

/// Page tables and the kernel's own buffers take the rest.
std::uint64_t vram_limit(const Card& card) { return card.vram_bytes() - card.vram_bytes() / 64; }

std::atomic<std::uint64_t>* account(const Card& card, Domain domain) {
  if (domain == Domain::vram) return &vram_in_use[card.index];
  return domain == Domain::gtt ? &gtt_in_use : nullptr;
}

}  // namespace

Pages::Pages(std::uint64_t bytes) : bytes_(bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(data != MAP_FAILED, ENOMEM);
  data_ = static_cast<std::byte*>(data);
}

Pages::~Pages() {
  munmap(data_, bytes_);
  if (file_ >= 0) close(file_);
}

void Pages::make_revocable() {
  file_ = memfd_create("barewave-sim", MFD_CLOEXEC);
  require(file_ >= 0 && ftruncate(file_, static_cast<off_t>(bytes_)) == 0, ENOMEM);
  require(mmap(data_, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_, 0) == data_,
          ENOMEM);
}

void Pages::revoke() {
  // The simulator's own view moves to a new file first. The program's are left past the old one's
  // end.
  const int old_file = file_;
  make_revocable();
  require(ftruncate(old_file, 0) == 0, ENOMEM);
  close(old_file);
}

void* Pages::map(const MapRequest& request) const {
  require(request.bytes != 0 && request.bytes <= bytes_, EINVAL);
  // A private mapping is allowed only as a placeholder that cannot be touched.
  const bool shared = (request.flags & MAP_SHARED) != 0;
  require(shared || request.protection == PROT_NONE, EINVAL);

  // Going through libc for the address lets a sanitizer know that the range is new.
  const int placing = request.flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
  void* address = mmap(request.address, request.bytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placing, -1, 0);
  require(address != MAP_FAILED, errno);
  if (!shared) return address;

  // With an old size of zero, mremap makes a second view of shared pages.
  const long view =
      syscall(SYS_mremap, data_, 0L, request.bytes, long{MREMAP_MAYMOVE | MREMAP_FIXED}, address);
  require(view != -1, errno);
  if (request.protection != (PROT_READ | PROT_WRITE)) {
    mprotect(address, request.bytes, request.protection);
  }
  return address;
}

Buffer::Buffer(const Card& owner, const Placement& where, std::uint64_t size)
    : card(owner), placement(where), bytes(size), map_offset(next_map_offset += page_bytes) {
  auto* used = account(card, placement.domain);
  if (used == nullptr) return;
  const std::uint64_t room =
      placement.domain == Domain::vram ? vram_available(card) : gtt_limit() - gtt_used();
  require(bytes <= room, ENOMEM);
  *used += bytes;
}

Buffer::~Buffer() {
  if (auto* used = account(card, placement.domain)) *used -= bytes;
}

Mapping Buffer::mapping_for(const Card& viewer, std::uint64_t address) const {
  // gfx12 caches coherent memory too, and leaves the rest to the scope of each access.
  const bool is_gfx12 = viewer.profile.generation == Generation::gfx12;
  const bool flag_is_ignored =
      is_gfx12 && options().ignores_uncached && placement.domain != Domain::vram;
  const bool registers = placement.domain == Domain::doorbells || placement.domain == Domain::mmio;
  return {.address = address,
          .bytes = bytes,
          .host = pages ? pages->data() : reinterpret_cast<std::byte*>(user_address),
          .uncached = (placement.uncached && !flag_is_ignored) || registers ||
                      (placement.coherent && !is_gfx12),
          .vram = placement.domain == Domain::vram && &viewer == &card,
          .host_visible = placement.cpu_access,
          .doorbell = placement.domain == Domain::doorbells};
}

std::shared_ptr<Buffer> make_buffer(const Card& card, const Placement& placement,
                                    std::uint64_t bytes) {
  auto buffer = std::make_shared<Buffer>(card, placement, bytes);
  buffer->pages = std::make_shared<Pages>(bytes);
  return buffer;
}

std::uint64_t vram_used(const Card& card) { return vram_in_use[card.index]; }

std::uint64_t vram_available(const Card& card) { return vram_limit(card) - vram_used(card); }

std::uint64_t gtt_used() { return gtt_in_use; }

bool is_buffer_offset(std::uint64_t offset) {
  return offset > first_map_offset && offset <= next_map_offset;
}

Dmabuf::Dmabuf(std::shared_ptr<Buffer> exported, bool may_write)
    : buffer(std::move(exported)), writable(may_write) {
  require(buffer->placement.domain != Domain::userptr, EPERM);
}

void* Dmabuf::map(const MapRequest& request) {
  require(writable || (request.protection & PROT_WRITE) == 0, EACCES);
  if (request.offset != 0) not_simulated("mapping a dma-buf from an offset");
  return buffer->pages->map(request);
}

// Linux allows only what it takes to learn the size, and to rewind afterwards.
std::int64_t Dmabuf::seek(std::int64_t offset, int whence) const {
  require(offset == 0 && (whence == SEEK_SET || whence == SEEK_END), EINVAL);
  return whence == SEEK_END ? static_cast<std::int64_t>(buffer->bytes) : 0;
}

}  // namespace sim::kfd
