#include "profile/metrics.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "fail.hpp"

namespace barewave {
namespace profile {
namespace {

/// An input that a generation lacks is left out there.
struct Input {
  const char* event = nullptr;
  std::uint16_t weight = 1;
  bool divides = false;
};

constexpr Input over(const char* event) { return {.event = event, .divides = true}; }

struct Formula {
  const char* name;
  const char* description;
  std::array<Input, 5> inputs;
};

// clang-format off
constexpr auto formulas = std::to_array<Formula>({
  {"valu_per_wave", "Vector ALU instructions per wave", {{{"SQ_INSTS_VALU"}, over("SQ_WAVES")}}},
  {"salu_per_wave", "Scalar ALU instructions per wave", {{{"SQ_INSTS_SALU"}, over("SQ_WAVES")}}},
  {"smem_per_wave", "Scalar memory instructions per wave", {{{"SQ_INSTS_SMEM"}, over("SQ_WAVES")}}},
  {"lds_per_wave", "LDS instructions per wave", {{{"SQ_INSTS_LDS"}, over("SQ_WAVES")}}},
  {"wait_rate", "The share of their lives that waves waited",
   {{{"SQ_WAIT_ANY"}, over("SQ_WAVE_CYCLES")}}},
  {"busy_rate", "The share of clocks in which the GPU was busy",
   {{{"GRBM_GUI_ACTIVE"}, over("GRBM_COUNT")}}},
  {"instruction_cache_hit_rate", "The share of instruction cache requests that hit",
   {{{"SQC_ICACHE_HITS"}, over("SQC_ICACHE_HITS"), over("SQC_ICACHE_MISSES"),
     over("SQC_ICACHE_MISSES_DUPLICATE")}}},
  {"scalar_cache_hit_rate", "The share of scalar cache requests that hit",
   {{{"SQC_DCACHE_HITS"}, over("SQC_DCACHE_HITS"), over("SQC_DCACHE_MISSES"),
     over("SQC_DCACHE_MISSES_DUPLICATE")}}},
  {"l2_hit_rate", "The share of L2 requests that hit",
   {{{"GL2C_HIT"}, over("GL2C_HIT"), over("GL2C_MISS")}}},
  {"bytes_read", "Bytes that the L2 read from memory",
   {{{"GL2C_EA_RDREQ_32B", 32}, {"GL2C_EA_RDREQ_64B", 64}, {"GL2C_EA_RDREQ_96B", 96},
     {"GL2C_EA_RDREQ_128B", 128}, {"GL2C_EA_RDREQ_256B", 256}}}},
  {"bytes_written", "Bytes that the L2 wrote to memory",
   {{{"GL2C_EA_WRREQ", 32}, {"GL2C_EA_WRREQ_64B", 32}}}},
});
// clang-format on

bool is_same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

const perfmon::Event* find_event(arch::Isa isa, std::string_view name) {
  for (const perfmon::Event& event : perfmon::events()) {
    if (is_same_name(event.name, name) && event.number(isa)) return &event;
  }
  return nullptr;
}

Metric find_metric(const arch::Target& target, std::string_view name) {
  const arch::Isa isa = target.generation.isa;
  Metric metric{};
  const auto add = [&](const Input& input) {
    const perfmon::Event* event = input.event == nullptr ? nullptr : find_event(isa, input.event);
    if (event == nullptr) return;
    metric.terms.push_back({{event->block, *event->number(isa)}, input.weight, input.divides});
  };
  if (const perfmon::Event* event = find_event(isa, name)) {
    metric.name = event->name;
    add({event->name});
    return metric;
  }
  for (const Formula& formula : formulas) {
    if (!is_same_name(formula.name, name)) continue;
    metric.name = formula.name;
    metric.is_derived = true;
    std::ranges::for_each(formula.inputs, add);
    return metric;
  }
  fail("{} has no counter named '{}'; `barewave counters --list` names them all", target.name,
       name);
}

std::size_t slots_in(const perfmon::BlockRegisters& block, const ProfileOptions& options) {
  return options.sampling == Sampling::spm ? block.spm_slots : block.slots;
}

/// Leaves `pass` as it was unless all of the metric fits.
bool try_adding(Pass& pass, const Metric& metric, std::size_t slots) {
  const std::size_t before = pass.size();
  for (const Metric::Term& term : metric.terms) {
    if (std::ranges::find(pass, term.selection) != pass.end()) continue;
    pass.push_back(term.selection);
    if (slot_of(pass, pass.size() - 1) == slots) {
      pass.resize(before);
      return false;
    }
  }
  return true;
}

/// `count_of` gives the count of one selection.
double work_out(const Metric& metric, const std::function<std::uint64_t(Selection)>& count_of) {
  std::array<double, 2> sums{};
  for (const Metric::Term& term : metric.terms) {
    sums[term.divides ? 1 : 0] += static_cast<double>(count_of(term.selection)) * term.weight;
  }
  if (!metric.terms.back().divides) return sums[0];
  return sums[1] == 0 ? std::numeric_limits<double>::quiet_NaN() : sums[0] / sums[1];
}

}  // namespace

Schedule::Schedule(const arch::Target& target, std::span<const std::string> names,
                   const ProfileOptions& options) {
  if (names.empty()) fail("no counter was named");
  std::string left_over;
  for (const std::string& name : names) {
    Metric metric = find_metric(target, name);
    if (std::ranges::find(metrics, metric.name, &Metric::name) != metrics.end()) continue;

    // No formula mixes blocks.
    const auto& block = perfmon::hardware(target.generation.isa)[metric.terms[0].selection.block];
    const std::size_t slots = slots_in(block, options);
    if (slots == 0) fail("{}: SPM cannot sample the {} block", metric.name, block.name);
    for (;; ++metric.pass) {
      if (metric.pass == passes.size()) passes.emplace_back();
      if (try_adding(passes[metric.pass], metric, slots)) break;
    }
    if (metric.pass != 0) {
      left_over += fmt::format("{}{} ({} has {} slots)", left_over.empty() ? "" : ", ", metric.name,
                               block.name, slots);
    }
    metrics.push_back(std::move(metric));
  }

  const bool is_series = options.sampling != Sampling::none;
  if (passes.size() > 1 && (is_series || !options.several_passes)) {
    fail("these counters need {} passes, since there is no room for {}; ask for fewer{}",
         passes.size(), left_over,
         is_series ? ", as a series has one pass" : ", or allow several passes");
  }
}

std::vector<Counter> Schedule::evaluate(const Chip& chip,
                                        std::span<const Readings> readings) const {
  std::vector<Counter> counters(metrics.size());
  for (std::size_t index = 0; index < metrics.size(); ++index) {
    const Metric& metric = metrics[index];
    const Pass& pass = passes[metric.pass];
    const auto reading_of = [&](Selection selection) -> const Reading& {
      const auto place = std::ranges::find(pass, selection) - pass.begin();
      return readings[metric.pass].selections[static_cast<std::size_t>(place)];
    };

    Counter& counter = counters[index];
    counter.name = metric.name;
    counter.value = work_out(metric, [&](Selection selection) {
      const Reading& reading = reading_of(selection);
      counter.saturated |= reading.saturated;
      return std::reduce(reading.instances.begin(), reading.instances.end());
    });

    const Selection first = metric.terms[0].selection;
    counter.series = std::vector<double>(reading_of(first).series.size());
    for (std::size_t sample = 0; sample < counter.series.size(); ++sample) {
      counter.series[sample] = work_out(
          metric, [&](Selection selection) { return reading_of(selection).series[sample]; });
    }

    if (metric.is_derived) continue;
    const std::vector<Instance> instances = chip.instances(first.block);
    counter.instances = std::vector<InstanceCount>(instances.size());
    for (std::size_t at = 0; at < instances.size(); ++at) {
      counter.instances[at] = {chip.place(first.block, instances[at]),
                               reading_of(first).instances[at]};
    }
  }
  return counters;
}

}  // namespace profile

std::vector<CounterInfo> list_counters(std::string_view target) {
  const arch::Target* const row = arch::find_target(target);
  if (row == nullptr) fail("barewave knows no counters for '{}'; name a GPU like gfx1100", target);
  const arch::Isa isa = row->generation.isa;

  std::vector<CounterInfo> list;
  for (const arch::perfmon::Event& event : arch::perfmon::events()) {
    if (!event.number(isa)) continue;
    CounterInfo& info = list.emplace_back();
    info.name = event.name;
    info.description = event.description;
    info.block = arch::perfmon::hardware(isa)[event.block].name;
    info.event = *event.number(isa);
  }
  for (const profile::Formula& formula : profile::formulas) {
    CounterInfo& info = list.emplace_back();
    info.name = formula.name;
    info.description = formula.description;
    for (const profile::Input& input : formula.inputs) {
      if (input.event == nullptr || profile::find_event(isa, input.event) == nullptr) continue;
      if (std::ranges::count(info.inputs, input.event) == 0) info.inputs.emplace_back(input.event);
    }
  }
  return list;
}

const Counter& Profile::operator[](std::string_view name) const {
  for (const Counter& counter : counters) {
    if (profile::is_same_name(counter.name, name)) return counter;
  }
  fail("this profile has no counter named '{}'", name);
}

}  // namespace barewave
