// How C++ values become kernel arguments. The common cases are a comparison and a store, inline;
// conversions and errors are left to the library.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include <barewave/buffer.hpp>
#include <barewave/export.hpp>

namespace barewave::detail {

struct Parameter {
  /// A value parameter's size, or for a pointer parameter its device's tag, which is no size.
  std::uint64_t accepts = 0;
  std::uint64_t offset = 0;
};

inline constexpr std::uint64_t first_device_tag = std::uint64_t{1} << 32;

/// The part of a loaded kernel that the inline code reads.
struct Signature {
  std::uint64_t id = 0;
  const Parameter* parameters = nullptr;
  std::size_t count = 0;
};

enum class Access { undeclared, read, write };

/// A buffer with its declared use, as `in` and `out` give it.
struct DeclaredBuffer {
  Region region;
  Access access;
};

/// Any argument, without its type. It refers to the caller's object.
struct Argument {
  enum class Kind { signed_integer, unsigned_integer, pointer, buffer, other };

  Kind kind = Kind::other;
  std::size_t size = 0;
  std::uint64_t bits = 0;       ///< The value, if it has at most 8 bytes. Integers are extended.
  const void* large = nullptr;  ///< The value otherwise.
  const Region* region = nullptr;
  Access access = Access::undeclared;
};

inline Argument describe(const Region& region, Access access) {
  return {Argument::Kind::buffer, sizeof region.address, region.address, nullptr, &region, access};
}

inline Argument describe(const DeclaredBuffer& buffer) {
  return describe(buffer.region, buffer.access);
}

template <class T>
Argument describe(const Buffer<T>& buffer) {
  return describe(buffer.region(), Access::undeclared);
}

template <class T>
Argument describe(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>,
                "a kernel argument is a Buffer, a pointer or a trivially copyable value");
  using enum Argument::Kind;
  if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(std::uint64_t)) {
    using Widest = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    return {std::is_signed_v<T> ? signed_integer : unsigned_integer, sizeof(T),
            static_cast<std::uint64_t>(Widest{value})};
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return {pointer, sizeof(std::uint64_t), reinterpret_cast<std::uintptr_t>(value)};
  } else if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    return {other, sizeof(T), bits};
  } else {
    return {other, sizeof(T), 0, &value};
  }
}

template <class T>
bool store_if(bool accepted, std::byte* block, const Parameter& parameter, const T& value) {
  if (accepted) [[likely]] {
    std::memcpy(block + parameter.offset, &value, sizeof value);
  }
  return accepted;
}

inline bool try_store(std::byte* block, const Parameter& parameter, const Region& region) {
  return store_if(parameter.accepts == region.device_tag, block, parameter, region.address);
}

inline bool try_store(std::byte* block, const Parameter& parameter, const DeclaredBuffer& buffer) {
  return try_store(block, parameter, buffer.region);
}

template <class T>
bool try_store(std::byte* block, const Parameter& parameter, const Buffer<T>& buffer) {
  return try_store(block, parameter, buffer.region());
}

template <class T>
bool try_store(std::byte* block, const Parameter& parameter, const T& value) {
  if constexpr (std::is_pointer_v<T>) {
    return store_if(parameter.accepts >= first_device_tag, block, parameter,
                    reinterpret_cast<std::uintptr_t>(value));
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == sizeof(std::uint64_t)) {
    // A size_t given for a 32-bit parameter is too common to leave to the library.
    const auto narrow = static_cast<std::uint32_t>(value);
    const bool fits = static_cast<std::uint64_t>(value) == narrow;
    return store_if(parameter.accepts == sizeof narrow && fits, block, parameter, narrow) ||
           store_if(parameter.accepts == sizeof value, block, parameter, value);
  } else {
    return store_if(parameter.accepts == sizeof value, block, parameter, value);
  }
}

/// Converts and stores every argument, or throws an Error that names the first wrong one.
BAREWAVE_API void store_converted(std::byte* block, const Signature& signature,
                                  std::span<const Argument> arguments);

template <class... Args>
[[gnu::always_inline]] inline void store_arguments(std::byte* block, const Signature& signature,
                                                   const Args&... args) {
  [[maybe_unused]] const Parameter* next = signature.parameters;
  if (signature.count != sizeof...(args) || !(try_store(block, *next++, args) && ...))
      [[unlikely]] {
    store_converted(block, signature, std::array<Argument, sizeof...(args)>{describe(args)...});
  }
}

}  // namespace barewave::detail
