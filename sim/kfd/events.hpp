// A process's events, after Linux's kfd_events.c.
//
// Thread-safe, under a mutex of its own that is never held while another is taken: a GPU's thread
// signals events while an ioctl waits for that GPU.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "abi.hpp"
#include "buffer.hpp"

namespace sim::kfd {

class Events {
 public:
  /// Takes the page of slots that the program allocated.
  void use_page(std::shared_ptr<Pages> page);
  /// Serves an mmap of the page that the kernel allocates when the program brings none.
  void* map_page(const MapRequest& request);

  void create(kfd_ioctl_create_event_args& arguments);
  void destroy(std::uint32_t id);
  void set(std::uint32_t id);
  void reset(std::uint32_t id);
  void wait(kfd_ioctl_wait_events_args& arguments);

  /// An interrupt that carries an event id. It counts only where a slot was written.
  void interrupt(std::uint32_t id);
  void memory_fault(const kfd_hsa_memory_exception_data& data);
  void gpu_reset(std::uint32_t gpu_id);

  std::size_t count();

 private:
  struct Waiter;

  struct Event {
    std::uint32_t type;
    bool auto_reset;
    bool signaled = false;
    bool destroyed = false;
    std::uint64_t age = 1;
    kfd_event_data data{};
    std::vector<Waiter*> waiters;
  };

  struct Waiter {
    std::shared_ptr<Event> event;
    std::condition_variable* wake;
    bool activated = false;
    bool wants_age = false;
  };

  static void signal(Event& event);
  static void enlist(Waiter& waiter, const kfd_event_data& request);
  static void report(const Waiter& waiter, std::uint64_t address);

  std::shared_ptr<Event> find(std::uint32_t id);
  Event& find_signal(std::uint32_t id);
  std::uint32_t free_id(std::uint32_t first) const;
  void adopt(std::shared_ptr<Pages> page, std::uint32_t usable_slots);
  std::uint64_t exchange_slot(std::uint32_t id);

  std::mutex mutex_;
  std::map<std::uint32_t, std::shared_ptr<Event>> events_;
  std::shared_ptr<Pages> page_;
  std::uint32_t usable_slots_ = 0;
};

}  // namespace sim::kfd
