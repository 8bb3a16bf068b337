// The MessagePack note in which a compiler describes its kernels.
#pragma once

#include <string>
#include <unordered_map>

#include "loader/image.hpp"
#include "loader/kernel_info.hpp"

namespace barewave::loader {

struct Metadata {
  std::string processor;  ///< Such as "gfx1030"; empty if no note says.
  /// By the name of the descriptor's symbol. Only what the note knows is filled in.
  std::unordered_map<std::string, KernelInfo> kernels;
};

/// Reads and checks all the notes of one ELF file.
Metadata read_metadata(const Image::Contents& contents);

}  // namespace barewave::loader
