// bw_printf(format, up to 16 arguments). The kernel stores them and the host formats them; the text
// comes from Queue::take_output.
#pragma once

#include <barewave/device/log.h>
#include <barewave/device/wave.h>

#define bw_printf(...)                                                  \
  do {                                                                  \
    BW_CHECK_FORMAT_(__VA_ARGS__);                                      \
    const uint64_t bw_words_[] = {BW_WORDS_(__VA_ARGS__)};              \
    bw_print_(bw_log_address_(), BW_TEXT_(bw_words_[0]), bw_words_ + 1, \
              sizeof bw_words_ / sizeof bw_words_[0] - 1);              \
  } while (0)

#ifdef __OPENCL_C_VERSION__
#define BW_CHECK_FORMAT_(...)
BW_OVERLOAD_ uint64_t bw_word_(__constant void* value) { return (uint64_t)value; }
#else
// Never called: it is here so that the compiler compares the arguments with the format.
BW_DEVICE int bw_check_format_(const char* format, ...) __attribute__((format(printf, 1, 2)));
#define BW_CHECK_FORMAT_(...) (void)(0 && bw_check_format_(__VA_ARGS__))
BW_OVERLOAD_ uint64_t bw_word_(long long value) { return (uint64_t)value; }
BW_OVERLOAD_ uint64_t bw_word_(unsigned long long value) { return value; }
#endif
BW_OVERLOAD_ uint64_t bw_word_(int value) { return (uint64_t)value; }
BW_OVERLOAD_ uint64_t bw_word_(unsigned value) { return value; }
BW_OVERLOAD_ uint64_t bw_word_(long value) { return (uint64_t)value; }
BW_OVERLOAD_ uint64_t bw_word_(unsigned long value) { return value; }
BW_OVERLOAD_ uint64_t bw_word_(const volatile void* value) { return (uint64_t)value; }
BW_OVERLOAD_ uint64_t bw_word_(double value) {
  uint64_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}

// BW_WORDS_(a, b) is bw_word_(a), bw_word_(b). The argument count selects the macro that does it.
#define BW_WORDS_(...) \
  BW_PICK_(__VA_ARGS__, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(__VA_ARGS__)
#define BW_PICK_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, count, ...) BW_WORDS_##count
#define BW_WORDS_1(first) bw_word_(first)
#define BW_WORDS_2(first, ...) bw_word_(first), BW_WORDS_1(__VA_ARGS__)
#define BW_WORDS_3(first, ...) bw_word_(first), BW_WORDS_2(__VA_ARGS__)
#define BW_WORDS_4(first, ...) bw_word_(first), BW_WORDS_3(__VA_ARGS__)
#define BW_WORDS_5(first, ...) bw_word_(first), BW_WORDS_4(__VA_ARGS__)
#define BW_WORDS_6(first, ...) bw_word_(first), BW_WORDS_5(__VA_ARGS__)
#define BW_WORDS_7(first, ...) bw_word_(first), BW_WORDS_6(__VA_ARGS__)
#define BW_WORDS_8(first, ...) bw_word_(first), BW_WORDS_7(__VA_ARGS__)
#define BW_WORDS_9(first, ...) bw_word_(first), BW_WORDS_8(__VA_ARGS__)
#define BW_WORDS_10(first, ...) bw_word_(first), BW_WORDS_9(__VA_ARGS__)
#define BW_WORDS_11(first, ...) bw_word_(first), BW_WORDS_10(__VA_ARGS__)
#define BW_WORDS_12(first, ...) bw_word_(first), BW_WORDS_11(__VA_ARGS__)
#define BW_WORDS_13(first, ...) bw_word_(first), BW_WORDS_12(__VA_ARGS__)
#define BW_WORDS_14(first, ...) bw_word_(first), BW_WORDS_13(__VA_ARGS__)
#define BW_WORDS_15(first, ...) bw_word_(first), BW_WORDS_14(__VA_ARGS__)
#define BW_WORDS_16(first, ...) bw_word_(first), BW_WORDS_15(__VA_ARGS__)
#define BW_WORDS_17(first, ...) bw_word_(first), BW_WORDS_16(__VA_ARGS__)

BW_INLINE_ bool bw_is_format_modifier_(char character) {
  const char* modifiers = BW_TEXT_(BW_FORMAT_MODIFIERS);
  while (*modifiers != 0 && *modifiers != character) ++modifiers;
  return *modifiers != 0;
}

/// Bit n is set if argument n is printed with %s.
BW_INLINE_ uint32_t bw_string_arguments_(const char* format, uint32_t count) {
  uint32_t strings = 0;
  for (uint32_t argument = 0; *format != 0 && argument < count;) {
    if (*format++ != '%') continue;
    for (; bw_is_format_modifier_(*format); ++format) argument += *format == '*';
    if (*format == 's' && argument < count) strings |= 1U << argument;
    if (*format != '%') ++argument;
    if (*format != 0) ++format;
  }
  return strings;
}

/// Claims `size` bytes for each active lane, in lane order, with one atomic for the wave. Gives the
/// lane's position, or ~0 if the wave found no room.
BW_INLINE_ uint64_t bw_claim_log_(BW_MEMORY_ struct bw_log* log, uint32_t size) {
  const uint64_t lanes = bw_ballot(true);
  uint32_t before = 0;
  uint32_t total = 0;
  for (uint64_t left = lanes; left != 0; left &= left - 1) {
    const uint32_t lane = (uint32_t)__builtin_ctzl(left);
    if (lane == bw_lane()) before = total;
    total += bw_broadcast(size, lane);
  }

  uint64_t start = ~0UL;
  if (bw_is_first_lane()) {
    BW_MEMORY_ struct bw_log_counters* counters = BW_AT_(struct bw_log_counters, log->counters);
    const uint64_t consumed = BW_HOST_LOAD_(log->consumed);
    uint64_t claimed = 0;
    do {
      start = claimed > consumed ? claimed : consumed;
      if (start + total > consumed + log->ring_bytes) {
        const uint64_t count = (uint64_t)__builtin_popcountl(lanes);
        BW_HOST_STORE_(log->dropped,
                       __scoped_atomic_add_fetch(&counters->dropped, count, __ATOMIC_RELAXED,
                                                 __MEMORY_SCOPE_DEVICE));
        start = ~0UL;
        break;
      }
    } while (!__scoped_atomic_compare_exchange_n(&counters->claimed, &claimed, start + total, false,
                                                 __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                                 __MEMORY_SCOPE_DEVICE));
  }

  const uint32_t first = (uint32_t)__builtin_ctzl(lanes);
  start = (uint64_t)bw_broadcast((uint32_t)(start >> 32), first) << 32 |
          bw_broadcast((uint32_t)start, first);
  return start == ~0UL ? start : start + before;
}

BW_INLINE_ BW_MEMORY_ char* bw_log_byte_(BW_MEMORY_ struct bw_log* log, uint64_t position) {
  return (BW_MEMORY_ char*)(log + 1) + (position & (log->ring_bytes - 1));
}

BW_INLINE_ const char* bw_string_argument_(uint64_t word) {
  return word != 0 ? BW_TEXT_(word) : BW_TEXT_("(null)");
}

/// Returns the position after the text and its terminator, which is a zero that is already there.
BW_INLINE_ uint64_t bw_log_text_(BW_MEMORY_ struct bw_log* log, uint64_t position, const char* text,
                                 uint32_t limit) {
  for (uint32_t index = 0; index < limit && text[index] != 0; ++index) {
    *bw_log_byte_(log, position++) = text[index];
  }
  return position + 1;
}

/// Not inlined, since a kernel may print in many places.
static BW_DEVICE __attribute__((noinline, convergent, unused)) void bw_print_(
    uint64_t log_address, const char* format, const uint64_t* arguments, uint32_t count) {
  BW_MEMORY_ struct bw_log* log = BW_AT_(struct bw_log, log_address);
  if (!log) return;

  const uint32_t strings = bw_string_arguments_(format, count);
  uint32_t size = (2 + count) * 8 + bw_text_length_(format, ~0U) + 1;
  for (uint32_t index = 0; index < count; ++index) {
    if ((strings >> index & 1) == 0) continue;
    size += bw_text_length_(bw_string_argument_(arguments[index]), BW_LOG_STRING_BYTES) + 1;
  }
  size = (size + 7) & ~7U;
  const uint64_t start = bw_claim_log_(log, size);
  if (start == ~0UL) return;

  uint64_t position = start + 8;
  for (uint32_t index = 0; index <= count; ++index, position += 8) {
    *BW_AT_(uint64_t, bw_log_byte_(log, position)) = index == 0 ? count : arguments[index - 1];
  }
  position = bw_log_text_(log, position, format, ~0U);
  for (uint32_t index = 0; index < count; ++index) {
    if ((strings >> index & 1) == 0) continue;
    position =
        bw_log_text_(log, position, bw_string_argument_(arguments[index]), BW_LOG_STRING_BYTES);
  }
  BW_HOST_STORE_(*BW_AT_(uint64_t, bw_log_byte_(log, start)),
                 (uint64_t)BW_LOG_TAG(start) << 32 | size);
}
