// Launches workgroups: finds them room, and sets up their registers as hardware does.
// Threads that run waves hold Hardware::shared_by_waves around every member but `start_waves`.
#pragma once

#include "engines/dispatch.hpp"
#include "engines/garbage.hpp"
#include "engines/hardware.hpp"

namespace sim {

class Dispatcher {
 public:
  struct NewGroup {
    std::unique_ptr<Group> group;  ///< Null if all have been launched, or there is no room.
    Dimensions id;
    Dimensions size;
  };

  explicit Dispatcher(Hardware& hardware) : hardware_(hardware) {}

  NewGroup admit(Dispatch& dispatch);
  void start_waves(const Dispatch& dispatch, const NewGroup& fresh, Garbage& garbage) const;
  void retire(Dispatch& dispatch, std::unique_ptr<Group> group);

  /// Takes a group off its WGP, as a preemption does.
  void displace(const Dispatch& dispatch, Group& group);
  /// Puts it on a WGP again, maybe another. False if there is no room.
  bool place_again(const Dispatch& dispatch, Group& group);

 private:
  void set_hardware_ids(const Dispatch& dispatch, Group& group) const;
  void assign_scratch(Dispatch& dispatch, Group& group);

  Hardware& hardware_;
  Garbage scratch_garbage_{hardware_.options.seed};
  std::vector<std::unique_ptr<Group>> spare_groups_;
};

}  // namespace sim
