#include "dispatch/arguments.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "fail.hpp"

namespace barewave::dispatch {
namespace {

using detail::Argument;
using Kind = Argument::Kind;

bool is_integer(const Argument& argument) {
  return argument.kind == Kind::signed_integer || argument.kind == Kind::unsigned_integer;
}

bool is_negative(const Argument& argument) {
  return argument.kind == Kind::signed_integer && static_cast<std::int64_t>(argument.bits) < 0;
}

/// Metadata does not say whether a parameter is signed, so either reading will do.
bool fits(const Argument& integer, std::uint32_t bytes) {
  if (bytes == sizeof integer.bits) return true;
  const unsigned bits = 8 * bytes;
  return is_negative(integer) ? ~integer.bits >> (bits - 1) == 0 : integer.bits >> bits == 0;
}

std::string describe(const Argument& argument) {
  if (is_negative(argument)) {
    return fmt::format("the integer {}", static_cast<std::int64_t>(argument.bits));
  }
  if (is_integer(argument)) return fmt::format("the integer {}", argument.bits);
  if (argument.kind == Kind::buffer) return "a buffer";
  if (argument.kind == Kind::pointer) return "a pointer";
  return fmt::format("a value of {} bytes", argument.size);
}

std::string describe(const ParameterInfo& parameter) {
  switch (parameter.kind) {
    case ParameterInfo::Kind::pointer: return "a buffer or pointer";
    case ParameterInfo::Kind::lds_pointer: return "a byte offset into the launch's dynamic LDS";
    case ParameterInfo::Kind::value: break;
  }
  return fmt::format("a value of {} bytes", parameter.size);
}

bool accepts(const ParameterInfo& parameter, const Argument& argument) {
  switch (parameter.kind) {
    case ParameterInfo::Kind::pointer:
      // An address may come as an unsigned 64-bit number, and null as a literal 0.
      return argument.kind == Kind::buffer || argument.kind == Kind::pointer ||
             (argument.kind == Kind::unsigned_integer && argument.size == parameter.size) ||
             (is_integer(argument) && argument.bits == 0);
    case ParameterInfo::Kind::lds_pointer:
      return is_integer(argument) && argument.bits < arch::max_lds_bytes;
    case ParameterInfo::Kind::value: break;
  }
  if (is_integer(argument) && std::has_single_bit(parameter.size) && parameter.size <= 8) {
    return fits(argument, parameter.size);
  }
  return argument.size == parameter.size;
}

ParameterInfo natural_parameter(const Argument& argument, std::uint32_t after) {
  const auto size = static_cast<std::uint32_t>(argument.size);
  const std::uint32_t alignment = std::min(1U << std::countr_zero(size), 8U);
  return {.offset = arch::low_dword(arch::round_up(after, alignment)), .size = size};
}

void require_count(const LoadedKernel& kernel, std::size_t given) {
  const std::size_t wanted = kernel.info.parameters.size();
  if (given != wanted) {
    fail("kernel {} takes {} argument{}, but was given {}", kernel.info.name, wanted,
         wanted == 1 ? "" : "s", given);
  }
}

void require_room(const LoadedKernel& kernel, std::size_t bytes) {
  if (bytes > kernel.explicit_bytes) {
    fail("kernel {} takes {} bytes of arguments, but was given {}", kernel.info.name,
         kernel.explicit_bytes, bytes);
  }
}

/// Calls `visit(index, parameter)` for each argument. It allocates nothing.
template <class Visit>
void for_each_parameter(const LoadedKernel& kernel, std::span<const Argument> arguments,
                        Visit visit) {
  if (kernel.code.has_metadata) require_count(kernel, arguments.size());
  std::uint32_t end = 0;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (kernel.code.has_metadata) {
      visit(index, kernel.info.parameters[index]);
    } else {
      const ParameterInfo parameter = natural_parameter(arguments[index], end);
      end = parameter.offset + parameter.size;
      require_room(kernel, end);
      visit(index, parameter);
    }
  }
}

}  // namespace

std::vector<ParameterInfo> parameters_for(const LoadedKernel& kernel,
                                          std::span<const Argument> arguments) {
  std::vector<ParameterInfo> parameters;
  for_each_parameter(kernel, arguments, [&](std::size_t, const ParameterInfo& parameter) {
    parameters.push_back(parameter);
  });
  return parameters;
}

void store_argument(std::byte* block, const LoadedKernel& kernel, const ParameterInfo& parameter,
                    std::size_t index, const Argument& argument) {
  const auto refuse = [&](const std::string& problem) {
    fail("kernel {}: argument {}{} {}", kernel.info.name, index,
         parameter.name.empty() ? "" : fmt::format(" ({})", parameter.name), problem);
  };
  if (!accepts(parameter, argument)) {
    refuse(
        fmt::format("takes {}, and {} does not fit it", describe(parameter), describe(argument)));
  }
  if (argument.region != nullptr && argument.region->device_tag != kernel.device_tag) {
    if (!argument.region->owner) {
      refuse("is an empty or moved-from buffer; pass nullptr for a null pointer");
    }
    argument.region->owner->device->require_own_process();
    refuse("is a buffer of another GPU; copy it to this one first");
  }

  std::uint64_t bits = argument.bits;
  if (parameter.kind == ParameterInfo::Kind::lds_pointer) bits += kernel.dynamic_lds_offset;
  std::memcpy(block + parameter.offset, argument.large != nullptr ? argument.large : &bits,
              parameter.size);
}

void store_packed(std::byte* block, const LoadedKernel& kernel, std::span<const std::byte> packed) {
  // Some slack for a caller who passes a struct, or the whole of `argument_bytes`.
  const std::size_t most =
      std::max<std::size_t>(arch::round_up(kernel.explicit_bytes, 16), kernel.info.argument_bytes);
  if (packed.size() > most || (kernel.code.has_metadata && packed.size() < kernel.explicit_bytes)) {
    fail("kernel {} takes {} bytes of arguments, but was given {}", kernel.info.name,
         kernel.explicit_bytes, packed.size());
  }
  const auto given = packed.first(std::min<std::size_t>(packed.size(), kernel.explicit_bytes));
  std::fill(std::ranges::copy(given, block).out, block + kernel.explicit_bytes, std::byte{});
  for (const ParameterInfo& parameter : kernel.info.parameters) {
    if (parameter.kind != ParameterInfo::Kind::lds_pointer) continue;
    std::uint32_t offset = 0;
    std::memcpy(&offset, &packed[parameter.offset], sizeof offset);
    offset += kernel.dynamic_lds_offset;
    std::memcpy(block + parameter.offset, &offset, sizeof offset);
  }
}

void store_converted(std::byte* block, const LoadedKernel& kernel,
                     std::span<const Argument> arguments) {
  std::memset(block, 0, kernel.explicit_bytes);
  for_each_parameter(kernel, arguments, [&](std::size_t index, const ParameterInfo& parameter) {
    store_argument(block, kernel, parameter, index, arguments[index]);
  });
}

}  // namespace barewave::dispatch
