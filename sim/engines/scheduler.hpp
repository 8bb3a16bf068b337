// The GPU's own thread, which gives each queue a step in turn, and the lock that guards all that
// it touches. It keeps the lock while it works, and lets go between steps when someone is waiting.
#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "engines/queue.hpp"

namespace sim {

class Gpu::Scheduler {
 public:
  /// Stops the GPU between two steps for as long as it lives.
  class Pause {
   public:
    explicit Pause(Scheduler& scheduler);
    ~Pause();

   private:
    Scheduler& scheduler_;
  };

  Scheduler(const Profile& profile, const GpuOptions& options,
            std::function<void(const Interrupt&)> on_interrupt);
  ~Scheduler();

  void poke();

  // The rest needs a Pause.

  void start();
  bool runs(const Queue& queue) const { return queue.config().active && evictions == 0 && !dead; }
  bool preempt(Queue& queue);
  bool preempt_all();
  void look_at_doorbells();

  Hardware hardware;
  ShaderEngines engines{hardware};
  std::map<QueueId, std::unique_ptr<Queue>> queues;
  QueueId next_id = 0;
  u32 evictions = 0;
  bool dead = false;  ///< After a VM fault or a reset.

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  bool step_queues(std::unique_lock<std::mutex>& lock);
  void stop_for(const VmFault& fault);
  void forget_ordered();
  void deliver_interrupts(std::unique_lock<std::mutex>& lock);
  bool sleep(std::optional<Clock::duration> duration);

  std::function<void(const Interrupt&)> on_interrupt_;
  std::vector<Interrupt> delivering_;

  std::mutex mutex_;
  std::atomic<u32> pauses_wanted_ = 0;
  std::condition_variable pause_over_;
  bool stopping_ = false;

  std::mutex sleep_mutex_;
  std::condition_variable wake_;
  bool poked_ = false;

  std::thread thread_;
};

}  // namespace sim
