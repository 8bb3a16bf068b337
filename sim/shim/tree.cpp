#include "tree.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace sim::shim {
namespace {

using kfd::require;

/// Removes the first name from `path`, with the slashes around it, and gives that name.
std::string_view take_name(std::string_view& path) {
  const auto skip_slashes = [&] {
    path.remove_prefix(std::min(path.find_first_not_of('/'), path.size()));
  };
  skip_slashes();
  const std::string_view name = path.substr(0, path.find('/'));
  path.remove_prefix(name.size());
  skip_slashes();
  return name;
}

Found child_of(const Found& parent, std::string_view name) {
  require(parent.node->type == S_IFDIR, ENOTDIR);
  require(parent.node->permitted, EACCES);
  if (name.empty() || name == ".") return parent;
  if (name == "..") return find(std::string_view(parent.path).substr(0, parent.path.rfind('/')));

  const auto child = parent.node->children.find(name);
  require(child != parent.node->children.end(), ENOENT);
  Found found{child->second, parent.path + '/' + std::string(name)};
  if (found.node->fill) {
    auto fresh = std::make_shared<Node>();
    found.node->fill(*fresh);
    found.node = fresh;
  }
  return found;
}

mode_t permissions(const Node& node) {
  switch (node.type) {
    case S_IFDIR: return node.permitted ? 0755 : 0700;
    case S_IFLNK: return 0777;
    case S_IFCHR: return 0660;
    default: return node.open ? 0644 : 0444;
  }
}

}  // namespace

Node& Node::directory(std::string_view path) {
  if (path.empty()) return *this;
  auto& child = children[std::string(take_name(path))];
  if (!child) child = std::make_shared<Node>();
  return child->directory(path);
}

void Node::file(std::string_view path, std::string contents) {
  live_file(path, [contents = std::move(contents)] { return contents; });
}

void Node::live_file(std::string_view path, Text contents) {
  directory(path) = {.type = S_IFREG, .text = std::move(contents)};
}

Node& Node::served_file(std::string_view path, Opener opener, dev_t number) {
  const mode_t kind = number != 0 ? S_IFCHR : S_IFREG;
  return directory(path) = {.type = kind, .device = number, .open = std::move(opener)};
}

void Node::link(std::string_view path, std::string to) {
  directory(path) = {.type = S_IFLNK, .target = std::move(to)};
}

bool is_simulated(std::string_view path) {
  if (!path.starts_with("/dev/") && !path.starts_with("/sys/")) return false;
  if (path.starts_with("/sys/dev/char/226:")) return true;

  // These hide the host's own GPUs too, so that nothing under the simulator reaches a real one.
  static constexpr std::array<std::string_view, 10> mounts{"/dev/kfd",
                                                           "/dev/dri",
                                                           "/sys/class/kfd",
                                                           "/sys/class/drm",
                                                           "/sys/devices/virtual/kfd",
                                                           "/sys/devices/pci0000:a0",
                                                           "/sys/bus/pci/devices",
                                                           "/sys/bus/pci/drivers/amdgpu",
                                                           "/sys/module/amdgpu",
                                                           "/sys/kernel/debug"};
  return std::ranges::any_of(mounts, [&](std::string_view mount) {
    return path.starts_with(mount) && (path.size() == mount.size() || path[mount.size()] == '/');
  });
}

Found find(std::string_view path, bool follow_last_link) {
  Found found{machine_tree(), ""};
  follow_last_link = follow_last_link || path.ends_with('/');
  while (!path.empty()) {
    found = child_of(found, take_name(path));
    if (found.node->type == S_IFLNK && (follow_last_link || !path.empty())) {
      found = find(found.node->target);
    }
  }
  return found;
}

struct stat status_of(const Found& found) {
  constexpr off_t sysfs_file_size = 4096;
  constexpr gid_t render_group = 993;
  const Node& node = *found.node;
  struct stat status{};
  status.st_ino = std::hash<std::string>{}(found.path);
  status.st_mode = node.type | permissions(node);
  status.st_nlink = 1;
  status.st_gid = node.type != S_IFCHR ? 0 : node.permitted ? getegid() : render_group;
  status.st_rdev = node.device;
  status.st_size = node.type == S_IFREG ? sysfs_file_size : 0;
  status.st_blksize = sysfs_file_size;
  return status;
}

int open_path(std::string_view path, int flags) {
  const Found found = find(path, (flags & O_NOFOLLOW) == 0);
  const Node& node = *found.node;
  const bool writes = (flags & O_ACCMODE) != O_RDONLY;
  require(node.type != S_IFLNK, ELOOP);
  require(node.type == S_IFDIR || (flags & O_DIRECTORY) == 0, ENOTDIR);
  require(node.type != S_IFDIR || !writes, EISDIR);
  require(node.permitted && (node.open || !writes), EACCES);
  if (node.text && !writes) return kfd::open_text(node.text(), flags);

  auto file = node.open ? node.open() : std::make_shared<kfd::File>();
  file->path = found.path;
  return kfd::install(std::move(file), flags);
}

}  // namespace sim::shim
