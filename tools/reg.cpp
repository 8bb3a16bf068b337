#include <algorithm>
#include <memory>

#include "command.hpp"
#include "inspect/register_lookup.hpp"
#include "inspection.hpp"

namespace barewave::tools::reg_command {
namespace {

struct Arguments {
  std::string name;
  std::string value;
  std::string gpu;
  bool json = false;
};

std::string title(const Register& layout) {
  auto text = fmt::format("{} on {}", layout.name(), to_string(layout.family()));
  if (const auto address = layout.address()) {
    text += fmt::format(", dword {:#x}, byte {:#x}", *address, *address * 4);
  }
  return text;
}

void print_fields(const Register& layout, std::optional<std::uint32_t> value) {
  const auto fields = layout.fields(value.value_or(0));
  std::size_t width = 0;
  for (const auto& field : fields) width = std::max(width, field.name.size());
  for (const auto& field : fields) {
    const auto bits = field.high == field.low ? std::to_string(field.low)
                                              : fmt::format("{}:{}", field.high, field.low);
    auto line = fmt::format("  {:>5}  {:<{}}", bits, field.name, value ? width : 0);
    if (value) line += fmt::format("  {}", field.value);
    if (field.value > 9) line += fmt::format(" ({:#x})", field.value);
    fmt::print("{}\n", line);
  }
  if (fields.empty()) fmt::print("   31:0  {}\n", value ? std::to_string(*value) : "one number");
}

void print_register(const Register& layout, std::optional<std::uint32_t> value) {
  fmt::print("{}\n", title(layout));
  if (value && layout.unreadable(*value)) {
    fmt::print(
        "{:#010x}: unreadable. The GPU returns 0xbebebeef, whole or masked, when nothing "
        "answers.\n",
        *value);
    return;
  }
  if (value) {
    const auto meaning = layout.meaning(*value);
    fmt::print("{:#010x}{}{}\n", *value, meaning.empty() ? "" : ": ", meaning);
  }
  print_fields(layout, value);
  if (const auto stray = value.value_or(0) & ~layout.defined_bits(); stray != 0) {
    fmt::print("Bits {:#010x} belong to no field.\n", stray);
  }
}

Json register_to_json(const Register& layout, std::optional<std::uint32_t> value) {
  Json json{{"name", layout.name()}, {"family", to_string(layout.family())}};
  if (const auto address = layout.address()) {
    json["dword_address"] = in_hex(*address);
    json["byte_address"] = in_hex(*address * 4);
  }
  if (value) json.update(to_json(inspect::RegisterValue{layout, *value}));
  json["layout"] = Json::array();
  for (const auto& field : layout.fields(0)) {
    json["layout"].push_back({{"name", field.name}, {"high", field.high}, {"low", field.low}});
  }
  return json;
}

int reg(const Arguments& arguments) {
  std::optional<std::uint32_t> value;
  if (!arguments.value.empty()) value = inspect::parse_register_value(arguments.value);
  const auto found = inspect::look_up_register(arguments.name, parse_family(arguments.gpu));
  if (arguments.json) {
    auto json = register_to_json(found.layout, value);
    json["notes"] = found.notes;
    print_json(json);
    return exit_success;
  }
  print_register(found.layout, value);
  for (const auto& note : found.notes) fmt::print("{}\n", note);
  return exit_success;
}

Action declare(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.required("name", &arguments->name, "A register's name, dword address or byte address");
  options.optional("value", &arguments->value,
                   "Its value, in hex; without one, the layout is shown");
  options.optional("--gpu", &arguments->gpu, "Whose layout to use, such as gfx1201 or gfx10.3");
  options.flag("--json", &arguments->json, "Report as JSON");
  return [arguments] { return reg(*arguments); };
}

const Registration registration({"reg", "Decode one register",
                                 "barewave reg HW_ID1 0x200c0e03 --gpu gfx1100", declare});

}  // namespace
}  // namespace barewave::tools::reg_command
