// The files that the simulated machine shows under /dev and /sys. They exist only in memory.
//
// The tree never changes once built, so any thread may walk it.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "kfd/file.hpp"

namespace sim::shim {

struct Node {
  using Text = std::function<std::string()>;
  using Opener = std::function<std::shared_ptr<kfd::File>()>;

  /// The directory at a relative path, made if it is not there yet.
  Node& directory(std::string_view path);
  void file(std::string_view path, std::string contents);
  /// A file whose contents are made each time it is opened.
  void live_file(std::string_view path, Text contents);
  /// A file with behaviour of its own. With a device number, it is a character device. If it
  /// is a live file too, the behaviour is for writers.
  Node& served_file(std::string_view path, Opener opener, dev_t number = 0);
  /// A symbolic link to an absolute path in the tree.
  void link(std::string_view path, std::string to);

  mode_t type = S_IFDIR;
  bool permitted = true;
  dev_t device = 0;
  std::string target;
  Text text;
  Opener open;
  std::map<std::string, std::shared_ptr<Node>, std::less<>> children;
  /// Set for a directory that changes: it fills a fresh one for each lookup.
  std::function<void(Node&)> fill;
};

struct Found {
  std::shared_ptr<const Node> node;
  std::string path;  ///< With no link in it.
};

/// Whether the simulator answers for an absolute path, if only to say that nothing is there.
bool is_simulated(std::string_view path);

/// Walks an absolute path, and fails as the kernel would.
Found find(std::string_view path, bool follow_last_link = true);

struct stat status_of(const Found& found);

/// Opens a path and gives the descriptor.
int open_path(std::string_view path, int flags);

/// The root of this machine's tree.
std::shared_ptr<const Node> machine_tree();

}  // namespace sim::shim
