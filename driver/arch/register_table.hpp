#pragma once

#include <string_view>

namespace barewave::arch {

/// Every register layout, one a line, sorted by name:
///
///     NAME FAMILIES ADDRESS FIELD=BIT FIELD=HIGH:LOW ...
///
/// FAMILIES has a bit for each `Family`, and ADDRESS counts dwords and is 0 for a wave register.
/// Both are in hex. As text the table needs no relocations, so it costs nothing until it is read.
std::string_view register_table();

}  // namespace barewave::arch
