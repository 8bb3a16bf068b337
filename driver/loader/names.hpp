// Finding a C++ symbol by the name its author knows.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace barewave::loader {

/// "_Z5scaleIfEvPT_" gives "scale<float>". A name that is not mangled is returned as it is.
std::string plain_name(const std::string& symbol);

/// The index of the symbol that `wanted` names: as the linker does, by its whole signature, or by
/// its plain name with or without namespaces and template arguments. Throws if none fits, or
/// several fit equally well. `noun` is what the error calls them.
std::size_t find_by_name(std::span<const std::string* const> symbols, std::string_view wanted,
                         std::string_view noun);

}  // namespace barewave::loader
