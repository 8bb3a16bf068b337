#include <algorithm>
#include <cmath>

#include "bench/output.hpp"
#include "fail.hpp"
#include "inspection.hpp"
#include "report.hpp"

namespace barewave::tools::bench {
namespace {

/// Several times what the longest run writes.
constexpr std::size_t most_report_bytes = 4 << 20;
constexpr std::size_t most_rows = 256;

double rounded(double value) { return std::round(value * 1000) / 1000; }

std::vector<double> rounded(std::vector<double> values) {
  for (double& value : values) value = rounded(value);
  return values;
}

Json to_json(const Difference& difference) {
  constexpr std::array verdicts{"faster", "slower", "unclear"};
  return {{"verdict", verdicts.at(static_cast<std::size_t>(difference.verdict))},
          {"speedup", rounded(difference.speedup)}};
}

Json to_json(const Machine& machine) {
  return {{"gpu", machine.gpu},
          {"target", machine.target},
          {"pci_address", machine.pci_address},
          {"compute_units", machine.compute_units},
          {"firmware", machine.firmware},
          {"power_level", machine.power_level},
          {"kernel", machine.kernel},
          {"kfd", machine.kfd},
          {"cpu", machine.cpu},
          {"barewave", machine.barewave}};
}

Json to_json(const Results& results, const Row& row, const Results* old) {
  Json json{{"test", row.name.test},          {"wait", row.name.wait},
            {"path", row.name.path},          {"barrier", row.name.barrier},
            {"simulated", results.simulated}, {"launched", row.launched},
            {"counted", row.counted}};
  if (!row.has_times()) {
    json["error"] = row.error;
    return json;
  }
  json["dwords"] = rounded(row.dwords);
  json["median_ns"] = rounded(row.times.median);
  json["p99_ns"] = rounded(row.times.p99);
  json["spread"] = rounded(row.times.spread());
  if (const auto difference = against_baseline(results, row)) {
    json["against_aql"] = to_json(*difference);
  }
  if (const Row* before = old != nullptr ? old->find(row.name) : nullptr) {
    json["old"] = {{"simulated", old->simulated}, {"median_ns", rounded(before->times.median)}};
    if (const auto difference = against_old(results, row, *old)) {
      json["against_old"] = to_json(*difference);
    }
  }
  json["round_medians_ns"] = rounded(row.times.round_medians);
  json["percentiles_ns"] = rounded(row.times.percentiles);
  return json;
}

/// A place in a report, which checks what is read from it and names itself in errors.
class Field {
 public:
  // Not the ordered kind, whose search for a key is linear and whose growth copies its values.
  using Value = nlohmann::json;

  Field(const Value& value, std::string place) : value_(value), place_(std::move(place)) {}

  bool has(const char* key) const { return value_.contains(key); }

  Field operator[](const char* key) const {
    const std::string place = place_.empty() ? key : fmt::format("{}.{}", place_, key);
    if (!has(key)) fail("{} is missing", place);
    return {value_[key], place};
  }

  std::vector<Field> list(std::size_t least, std::size_t most) const {
    require(value_.is_array() && value_.size() >= least && value_.size() <= most,
            least == most ? fmt::format("a list of {} items", most)
                          : fmt::format("a list of {} to {} items", least, most));
    std::vector<Field> items;
    for (const Value& item : value_) {
      items.emplace_back(item, fmt::format("{}[{}]", place_, items.size()));
    }
    return items;
  }

  bool flag() const {
    require(value_.is_boolean(), "true or false");
    return value_.get<bool>();
  }

  std::string text() const {
    require(value_.is_string(), "a string");
    return value_.get<std::string>();
  }

  std::uint64_t count() const {
    require(value_.is_number_unsigned(), "a whole number");
    return value_.get<std::uint64_t>();
  }

  double quantity() const {
    require(value_.is_number() && value_ >= 1e-3 && value_ <= 1e12, "a number from 0.001 to 1e12");
    return value_.get<double>();
  }

  std::vector<double> quantities(std::size_t least, std::size_t most) const {
    std::vector<double> values;
    for (const Field& item : list(least, most)) values.push_back(item.quantity());
    return values;
  }

  void require(bool holds, std::string_view what) const {
    if (!holds) fail("{} must be {}", place_, what);
  }

 private:
  const Value& value_;
  std::string place_;
};

Machine read_machine(const Field& machine) {
  return {.gpu = machine["gpu"].text(),
          .target = machine["target"].text(),
          .pci_address = machine["pci_address"].text(),
          .compute_units = machine["compute_units"].count(),
          .firmware = machine["firmware"].count(),
          .power_level = machine["power_level"].text(),
          .kernel = machine["kernel"].text(),
          .kfd = machine["kfd"].text(),
          .cpu = machine["cpu"].text(),
          .barewave = machine["barewave"].text()};
}

Row read_row(const Field& field) {
  Row row{.name = {field["test"].text(), field["wait"].text(), field["path"].text(),
                   field["barrier"].text()},
          .launched = field["launched"].count(),
          .counted = field["counted"].count(),
          .error = field.has("error") ? field["error"].text() : ""};
  if (!row.has_times()) return row;

  field["counted"].require(row.counted == row.launched,
                           "the same as launched, or come with an error");
  row.dwords = field["dwords"].quantity();
  const Field percentiles = field["percentiles_ns"];
  row.times = {
      .median = field["median_ns"].quantity(),
      .p99 = field["p99_ns"].quantity(),
      .round_medians = field["round_medians_ns"].quantities(1, Settings::most_rounds),
      .percentiles = percentiles.quantities(Times::percentile_count, Times::percentile_count)};
  percentiles.require(std::ranges::is_sorted(row.times.percentiles), "in rising order");
  return row;
}

Results read_results(const Field& report) {
  if (const std::uint64_t format = report["format"].count(); format != report_format) {
    fail("its format is {}, and this version reads format {}", format, report_format);
  }
  const Field settings = report["settings"];
  Results results{.simulated = report["simulated"].flag(),
                  .machine = read_machine(report["machine"]),
                  .settings = {settings["rounds"].count(), settings["samples"].count(),
                               settings["launches"].count()}};
  for (const Field& row : report["rows"].list(1, most_rows)) {
    results.rows.push_back(read_row(row));
    results.simulated = row["simulated"].flag() || results.simulated;
  }
  return results;
}

}  // namespace

void print_report(const Results& results, const Results* old) {
  const Settings& settings = results.settings;
  Json report{{"simulated", results.simulated},
              {"machine", to_json(results.machine)},
              {"settings",
               {{"rounds", settings.rounds},
                {"samples", settings.samples},
                {"launches", settings.launches}}}};
  for (const Row& row : results.rows) report["rows"].push_back(to_json(results, row, old));
  print_json(report);
}

Results read_report(const std::string& path) {
  std::string text;
  read_input(path, [&](std::string_view piece) {
    text += piece;
    if (text.size() > most_report_bytes) {
      fail("{} is larger than a report can be, which is {} MiB", path, most_report_bytes >> 20);
    }
  });
  try {
    const auto report = Field::Value::parse(text);
    return read_results({report, ""});
  } catch (const Field::Value::exception& error) {
    // The parser's message starts with its own code, and may quote a long stretch of the file.
    constexpr std::size_t longest_message = 240;
    const std::string_view message = error.what();
    fail("{} is not JSON: {}", path,
         printable(message.substr(message.find(' ', message.find(']')) + 1, longest_message)));
  } catch (const Error& error) {
    fail("{} is not a report of `barewave bench --json`: {}", path, error.what());
  }
}

}  // namespace barewave::tools::bench
