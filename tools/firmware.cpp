#include "inspect/firmware.hpp"

#include <memory>

#include "command.hpp"
#include "fail.hpp"
#include "inspection.hpp"

namespace barewave::tools::firmware_command {
namespace {

struct Arguments {
  std::string file;
  bool json = false;
};

std::string dotted(inspect::Firmware::Version version) {
  return fmt::format("{}.{}", version.major, version.minor);
}

void print(const inspect::Firmware& firmware) {
  const auto row = [](std::string_view label, const std::string& text) {
    fmt::print("  {:<16} {}\n", label, text);
  };
  fmt::print("{} command processor firmware for GC {}\n", firmware.processor,
             dotted(firmware.ip_version));
  row("header version", dotted(firmware.header_version));
  row("ucode version", fmt::format("{0} ({0:#x})", firmware.ucode_version));
  row("feature version", fmt::format("{0} ({0:#x})", firmware.feature_version));
  row("file", fmt::format("{:#x} bytes", firmware.file_bytes));
  for (const auto& part : firmware.parts) {
    row(part.name, fmt::format("{:#x} bytes at {:#x}", part.bytes, part.offset));
  }
  if (firmware.start_address) row("start address", in_hex(*firmware.start_address));
  row("checksum", firmware.stated_crc == firmware.computed_crc
                      ? fmt::format("{:#010x}, correct", firmware.stated_crc)
                      : fmt::format("{:#010x}, WRONG: the contents give {:#010x}",
                                    firmware.stated_crc, firmware.computed_crc));
}

Json firmware_to_json(const inspect::Firmware& firmware) {
  Json json{{"processor", firmware.processor},
            {"header_version", dotted(firmware.header_version)},
            {"ip_version", dotted(firmware.ip_version)},
            {"ucode_version", firmware.ucode_version},
            {"feature_version", firmware.feature_version},
            {"file_bytes", firmware.file_bytes}};
  for (const auto& part : firmware.parts) {
    json["parts"].push_back({{"name", part.name}, {"offset", part.offset}, {"bytes", part.bytes}});
  }
  if (firmware.start_address) json["start_address"] = in_hex(*firmware.start_address);
  json["checksum"] = {{"stated", in_hex(firmware.stated_crc)},
                      {"computed", in_hex(firmware.computed_crc)},
                      {"correct", firmware.stated_crc == firmware.computed_crc}};
  return json;
}

int show_firmware(const Arguments& arguments) {
  std::string file;
  read_input(arguments.file, [&](std::string_view piece) {
    file += piece;
    if (file.size() > inspect::most_firmware_bytes) {
      fail("not MEC firmware: the file is larger than {} MiB", inspect::most_firmware_bytes >> 20);
    }
  });
  const auto firmware = inspect::read_firmware(file);
  if (arguments.json) {
    print_json(firmware_to_json(firmware));
  } else {
    print(firmware);
  }
  return firmware.stated_crc == firmware.computed_crc ? exit_success : exit_failure;
}

Action declare(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.required("file", &arguments->file,
                   "A MEC firmware file, plain or .zst; - for standard input");
  options.flag("--json", &arguments->json, "Report as JSON");
  return [arguments] { return show_firmware(*arguments); };
}

const Registration registration({"firmware", "Read the header of a MEC firmware file",
                                 "barewave firmware /lib/firmware/amdgpu/gc_11_0_0_mec.bin",
                                 declare});

}  // namespace
}  // namespace barewave::tools::firmware_command
