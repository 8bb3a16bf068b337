#include "inspect/firmware.hpp"

#include <gtest/gtest.h>
#include <zlib.h>
#include <zstd.h>

#include <cstring>

#include "support/errors.hpp"

namespace barewave::inspect {
namespace {

using support::fails_with;

/// A file of 0x1000 bytes, with `rest` after the common header.
std::string firmware_file(std::uint32_t major, const std::vector<std::uint32_t>& rest) {
  const auto header_bytes = static_cast<std::uint32_t>(0x24 + 4 * rest.size());
  std::vector<std::uint32_t> words{0x1000, header_bytes, major, 11, 0xa1e, 0xf00, 0x100, 0, 0x1d};
  words.insert(words.end(), rest.begin(), rest.end());
  words.resize(0x400, 0x5a5a5a5a);
  words[7] = static_cast<std::uint32_t>(crc32(0, reinterpret_cast<Bytef*>(&words[8]), 0xfe0));
  return {reinterpret_cast<char*>(words.data()), 0x1000};
}

const std::string rs64 = firmware_file(2, {0x700, 0x100, 0x800, 0x800, 0x3000, 0x70000});

TEST(Firmware, Rs64HasCodeDataAndAStartAddress) {
  const auto firmware = read_firmware(rs64);
  EXPECT_EQ(firmware.processor, "RS64");
  EXPECT_EQ(firmware.ip_version.major, 11U);
  EXPECT_EQ(firmware.ucode_version, 0xa1eU);
  EXPECT_EQ(firmware.feature_version, 0x1dU);
  EXPECT_EQ(firmware.parts.at(0).bytes, 0x700U);
  EXPECT_EQ(firmware.parts.at(1).offset, 0x800U);
  EXPECT_EQ(firmware.start_address, 0x7000000003000U);
  EXPECT_EQ(firmware.computed_crc, firmware.stated_crc);
}

TEST(Firmware, F32CountsItsJumpTableInDwordsFromThePayload) {
  const auto firmware = read_firmware(firmware_file(1, {0x300, 0x40}));
  EXPECT_EQ(firmware.processor, "F32");
  EXPECT_EQ(firmware.parts.at(1).offset, 0xd00U);
  EXPECT_EQ(firmware.parts.at(1).bytes, 0x100U);
  EXPECT_FALSE(firmware.start_address);
}

TEST(Firmware, TheChecksumCoversTheHeadersTail) {
  auto changed = rs64;
  changed[0x20] = 1;
  EXPECT_NE(read_firmware(changed).computed_crc, read_firmware(changed).stated_crc);
}

TEST(Firmware, MayBeCompressed) {
  std::string packed(0x2000, '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), rs64.data(), rs64.size(), 1));
  EXPECT_EQ(read_firmware(packed).computed_crc, read_firmware(rs64).stated_crc);
  EXPECT_TRUE(fails_with({"decompress"}, [&] { read_firmware(packed.substr(0, 20)); }));
}

TEST(Firmware, OtherFilesAreRefusedWithTheReason) {
  EXPECT_TRUE(fails_with({"too few"}, [] { read_firmware("short"); }));
  EXPECT_TRUE(fails_with({"not MEC firmware"}, [] { read_firmware(std::string(100, 'x')); }));
  EXPECT_TRUE(fails_with({"4096", "2048"}, [] { read_firmware(rs64.substr(0, 0x800)); }));
  EXPECT_TRUE(fails_with({"jump table", "past the end"},
                         [] { read_firmware(firmware_file(1, {~0U, 4})); }));
}

}  // namespace
}  // namespace barewave::inspect
