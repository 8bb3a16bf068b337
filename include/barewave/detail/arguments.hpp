// How C++ values become kernel arguments. They are laid out at compile time, and one comparison
// shows whether the kernel wants them so. Conversions and errors are left to the library.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include <barewave/buffer.hpp>

namespace barewave::detail {

/// A hash of the offset, size and kind of each parameter in a list.
struct Layout {
  enum class Kind : std::uint64_t { value, pointer, needs_conversion };

  constexpr void add(std::uint64_t offset, std::uint64_t size, Kind kind) {
    // splitmix64's finaliser.
    hash ^= offset << 32 | size << 2 | static_cast<std::uint64_t>(kind);
    hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9;
    hash = (hash ^ hash >> 27) * 0x94D049BB133111EB;
    hash ^= hash >> 31;
  }

  std::uint64_t hash = 0x9E3779B97F4A7C15;
};

/// The part of a loaded kernel that the inline code reads.
struct Signature {
  Layout layout;
  std::uint64_t device_tag = 0;
};

/// The library copies arguments in pieces of this size, so a block of them is padded to it.
inline constexpr std::size_t argument_piece_bytes = 32;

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
inline constexpr bool is_buffer = false;
template <class T>
inline constexpr bool is_buffer<Buffer<T>> = true;

template <class T>
concept AddressArgument = is_buffer<T> || std::same_as<T, DeclaredBuffer> || std::is_pointer_v<T> ||
                          std::is_null_pointer_v<T>;

template <class T>
concept WideInteger = std::integral<T> && sizeof(T) == sizeof(std::uint64_t);

/// A size_t given for a 32-bit parameter is too common to leave to the library.
enum class WideIntegers { kept, narrowed };

/// A kernel's explicit arguments, each at its natural alignment.
template <WideIntegers Wide, class... Args>
class ArgumentBlock {
 public:
  /// False if the kernel does not take the arguments as they are.
  [[gnu::always_inline]] bool fill(const Signature& kernel, const Args&... args) {
    return kernel.layout.hash == shape.layout.hash &&
           store_all(kernel.device_tag, std::index_sequence_for<Args...>(), args...);
  }

  const std::byte* data() const { return bytes_.data(); }

 private:
  template <class T>
  static constexpr bool is_narrowed = Wide == WideIntegers::narrowed && WideInteger<T>;
  template <class T>
  using Stored = std::conditional_t<AddressArgument<T>, std::uint64_t,
                                    std::conditional_t<is_narrowed<T>, std::uint32_t, T>>;

  struct Shape {
    std::array<std::size_t, sizeof...(Args)> offsets{};
    std::size_t bytes = 0;
    Layout layout;
  };

  static constexpr Shape shape = [] {
    Shape result;
    std::size_t index = 0;
    [[maybe_unused]] const auto add = [&](std::size_t size, std::size_t alignment,
                                          bool is_address) {
      const std::size_t offset = (result.bytes + alignment - 1) / alignment * alignment;
      result.offsets[index++] = offset;
      result.bytes = offset + size;
      result.layout.add(offset, size, is_address ? Layout::Kind::pointer : Layout::Kind::value);
    };
    (add(sizeof(Stored<Args>), alignof(Stored<Args>), AddressArgument<Args>), ...);
    return result;
  }();

  template <std::size_t... Index>
  [[gnu::always_inline]] bool store_all([[maybe_unused]] std::uint64_t device_tag,
                                        std::index_sequence<Index...>, const Args&... args) {
    return (store(&bytes_[shape.offsets[Index]], device_tag, args) && ...);
  }

  template <class T>
  [[gnu::always_inline]] static bool store(std::byte* at, std::uint64_t device_tag,
                                           const T& value) {
    if constexpr (AddressArgument<T>) {
      const Argument argument = describe(value);
      std::memcpy(at, &argument.bits, sizeof argument.bits);
      return argument.kind == Argument::Kind::pointer || argument.region->device_tag == device_tag;
    } else if constexpr (is_narrowed<T>) {
      const auto narrow = static_cast<std::uint32_t>(value);
      std::memcpy(at, &narrow, sizeof narrow);
      return static_cast<std::uint64_t>(value) == narrow;
    } else {
      std::memcpy(at, &value, sizeof value);
      return true;
    }
  }

  std::array<std::byte, (shape.bytes / argument_piece_bytes + 1) * argument_piece_bytes> bytes_;
};

}  // namespace barewave::detail
