#include <barewave/trace.hpp>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "fail.hpp"
#include "queue/queue_state.hpp"

namespace barewave {
namespace {

using std::chrono::nanoseconds;

std::string json_string(std::string_view text) {
  using Json = nlohmann::ordered_json;
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

double in_microseconds(nanoseconds time) { return static_cast<double>(time.count()) / 1000; }

/// A value stands from its event until the next, so only changes are written.
void write_series(std::string& json, const Counter& counter, std::span<const nanoseconds> times,
                  nanoseconds origin) {
  double shown = -1;
  for (std::size_t sample = 0; sample < times.size(); ++sample) {
    const bool has_value = sample < counter.series.size() && !std::isnan(counter.series[sample]);
    const double value = has_value ? counter.series[sample] : 0;
    if (std::exchange(shown, value) == value) continue;
    json += fmt::format(R"(,
{{"ph":"C","pid":1,"name":{},"ts":{:.3f},"args":{{"value":{}}}}})",
                        json_string(counter.name), in_microseconds(times[sample] - origin), value);
  }
}

}  // namespace

void Trace::record(Queue& queue, std::string name, const std::function<void()>& work) {
  const std::uint32_t gpu_id = queue.state().device.info.kfd_gpu_id;
  if (!tracks_.empty() && gpu_id != gpu_id_)
    fail("a trace covers one GPU, as each has its own clock");
  gpu_id_ = gpu_id;

  const auto track = static_cast<std::size_t>(
      std::ranges::find(tracks_, queue.state().setup.id, &Track::queue) - tracks_.begin());
  if (track == tracks_.size()) tracks_.push_back({queue.state().setup.id, queue.protocol()});

  const Timestamp begin = queue.timestamp();
  work();
  slices_.push_back({std::move(name), track, begin, queue.timestamp()});
}

void Trace::add(const Profile& profile) {
  if (profile.times.empty()) fail("this profile has no series; measure with a `sampling` option");
  profiles_.push_back(profile);
}

std::string Trace::json() const {
  // A failure is not thrown here, so it is left for its queue to throw.
  const auto time_of = [](const Timestamp& timestamp) {
    detail::FenceState& fence = *timestamp.state_;
    const bool is_done = fence.await(deadline_after(fence.timeline->timeout));
    return is_done ? std::optional(timestamp.time()) : std::nullopt;
  };
  nanoseconds origin = nanoseconds::max();
  for (const Slice& slice : slices_)
    origin = std::min(origin, time_of(slice.begin).value_or(origin));
  for (const Profile& profile : profiles_) origin = std::min(origin, profile.times.front());

  std::string json = fmt::format(R"({{"format":1,"displayTimeUnit":"ns","traceEvents":[
{{"ph":"M","pid":1,"name":"process_name","args":{{"name":{}}}}})",
                                 json_string(title_));
  for (std::size_t track = 0; track < tracks_.size(); ++track) {
    json += fmt::format(R"json(,
{{"ph":"M","pid":1,"tid":{0},"name":"thread_name","args":{{"name":"queue {0} ({1})"}}}})json",
                        track + 1, tracks_[track].protocol == Protocol::pm4 ? "PM4" : "AQL");
  }
  for (const Slice& slice : slices_) {
    const auto end = time_of(slice.end);
    if (!end) continue;
    const nanoseconds begin = slice.begin.time();
    json += fmt::format(R"(,
{{"ph":"X","pid":1,"tid":{},"name":{},"ts":{:.3f},"dur":{:.3f}}})",
                        slice.track + 1, json_string(slice.name), in_microseconds(begin - origin),
                        in_microseconds(*end - begin));
  }
  for (const Profile& profile : profiles_) {
    for (const Counter& counter : profile.counters)
      write_series(json, counter, profile.times, origin);
  }
  return json + "\n]}\n";
}

}  // namespace barewave
