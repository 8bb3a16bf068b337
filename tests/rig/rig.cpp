#include "rig/rig.hpp"

#include <fcntl.h>
#include <libelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>
#include <thread>

namespace rig {

using sim::page_bytes;

bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds limit) {
  constexpr std::chrono::microseconds spin_time{300};
  const auto start = std::chrono::steady_clock::now();
  while (!condition()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > limit) return false;
    if (waited < spin_time) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(spin_time);
    }
  }
  return true;
}

Rig::Rig(const std::string& target, const sim::GpuOptions& options)
    : profile(*sim::find_profile(target)),
      gpu_(std::make_unique<sim::Gpu>(profile, options, [this](const sim::Interrupt& interrupt) {
        const std::lock_guard lock(mutex_);
        interrupts_.push_back(interrupt);
      })) {
  doorbells = allocate(2 * page_bytes);
  gpu_->map({.address = doorbells.address,
             .bytes = doorbells.bytes,
             .host = doorbells.host,
             .uncached = true,
             .doorbell = true});
  arguments_ = allocate(64 * page_bytes);
  load_code();
}

Rig::~Rig() {
  gpu_.reset();
  for (const Buffer& buffer : buffers_) munmap(buffer.host, buffer.bytes);
}

Buffer Rig::allocate(u64 bytes, Kind kind) {
  bytes = (bytes + page_bytes - 1) / page_bytes * page_bytes;
  void* host = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (host == MAP_FAILED) throw std::bad_alloc();
  const Buffer buffer{static_cast<std::byte*>(host), next_address_, bytes};
  next_address_ += bytes + page_bytes;
  gpu_->map({.address = buffer.address,
             .bytes = bytes,
             .host = buffer.host,
             .executable = true,
             .uncached = kind == Kind::uncached,
             .vram = kind == Kind::cached});
  buffers_.push_back(buffer);
  return buffer;
}

u64 Rig::arguments(std::initializer_list<u64> values) {
  if (arguments_used_ == arguments_.bytes)
    throw std::length_error("the rig is out of argument space");
  std::ranges::copy(values, &arguments_.at<u64>(arguments_used_ / 8));
  arguments_used_ += 128;
  return arguments_.address + arguments_used_ - 128;
}

void Rig::load_code() {
  const std::string path = CODE_DIRECTORY "/" + std::string(profile.name) + ".co";
  const int file = open(path.c_str(), O_RDONLY);
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(file, ELF_C_READ, nullptr);
  if (elf == nullptr) throw std::runtime_error("cannot read " + path);

  code_ = allocate(16 * page_bytes, Kind::cached);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    const Elf64_Shdr& header = *elf64_getshdr(section);
    const Elf_Data& data = *elf_getdata(section, nullptr);
    if (header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_ALLOC) != 0) {
      std::memcpy(code_.host + header.sh_addr, data.d_buf, data.d_size);
    }
    if (header.sh_type != SHT_SYMTAB) continue;
    for (const Elf64_Sym& symbol :
         std::span(static_cast<Elf64_Sym*>(data.d_buf), data.d_size / sizeof(Elf64_Sym))) {
      symbols_[elf_strptr(elf, header.sh_link, symbol.st_name)] = code_.address + symbol.st_value;
    }
  }
  elf_end(elf);
  close(file);
}

Kernel Rig::kernel(const std::string& name) const {
  const u64 descriptor = symbol(name + ".kd");
  return {.descriptor = descriptor,
          .entry = symbol(name),
          .lds_bytes = code_at(descriptor),
          .private_bytes = code_at(descriptor + 4),
          .rsrc1 = code_at(descriptor + 48),
          .rsrc2 = code_at(descriptor + 52),
          .rsrc3 = code_at(descriptor + 44)};
}

std::vector<sim::Interrupt> Rig::interrupts(sim::Interrupt::Source source) {
  const std::lock_guard lock(mutex_);
  std::vector<sim::Interrupt> found = interrupts_;
  std::erase_if(found, [&](const sim::Interrupt& interrupt) { return interrupt.source != source; });
  return found;
}

sim::Interrupt Rig::wait_for(sim::Interrupt::Source source) {
  if (!eventually([&] { return !interrupts(source).empty(); }))
    throw std::runtime_error("no interrupt came");
  return interrupts(source).front();
}

}  // namespace rig
