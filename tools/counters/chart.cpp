// The series as an SVG: a panel for each counter, over one time axis.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "counters/measurement.hpp"

namespace barewave::tools {
namespace {

constexpr int margin = 24;
constexpr int plot_width = 852;
constexpr int heading_height = 64;
constexpr int label_height = 28;
constexpr int plot_height = 64;
constexpr int axis_height = 48;

/// A name may hold any bytes, and XML may not, so all but printable ASCII is shown by its code.
std::string escaped(std::string_view text) {
  std::string xml;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ' || code > '~') {
      xml += fmt::format("\\x{:02x}", code);
    } else if (letter == '<' || letter == '>' || letter == '&') {
      xml += fmt::format("&#{};", code);
    } else {
      xml += letter;
    }
  }
  return xml;
}

std::string label(double x, int y, std::string_view style, std::string_view text) {
  return fmt::format("<text x=\"{:.0f}\" y=\"{}\" class=\"{}\">{}</text>\n", x, y, style,
                     escaped(text));
}

/// For each column of pixels, the highest sample that touches it, so that no peak is lost.
std::vector<double> columns_of(const Measurement& measurement, const Counter& counter,
                               double duration) {
  const auto column_at = [&](std::size_t sample) {
    const double share = measurement.microseconds_to(sample) / duration;
    return static_cast<std::size_t>(std::clamp(share * plot_width, 0.0, plot_width - 1.0));
  };
  std::vector<double> columns(plot_width);
  for (std::size_t sample = 0; sample < counter.series.size(); ++sample) {
    for (std::size_t x = column_at(sample); x <= column_at(sample + 1); ++x) {
      columns[x] = std::fmax(columns[x], counter.series[sample]);
    }
  }
  return columns;
}

std::string panel(const std::vector<double>& columns, const Counter& counter, int top) {
  const double peak = std::ranges::max(columns);
  const int base = top + label_height + plot_height;
  std::string path = fmt::format("M{} {}", margin, base);
  double shown = 0;
  for (std::size_t x = 0; x < columns.size(); ++x) {
    if (columns[x] == shown) continue;
    shown = columns[x];
    path += fmt::format("H{}V{:.1f}", margin + x, base - shown / peak * plot_height);
  }
  const int right = margin + plot_width;
  return label(right, top + 22, "note end",
               fmt::format("peak {}, overall {}{}", figure_text(peak), figure_text(counter.value),
                           counter.saturated ? ", saturated" : "")) +
         fmt::format("<path class=\"area\" d=\"{}H{}V{}Z\"/>\n", path, right, base) +
         fmt::format("<path class=\"rule\" d=\"M{} {}H{}\"/>\n", margin, base, right);
}

/// Ticks at a step of 1, 2 or 5 times a power of ten.
std::string time_axis(double duration, int y) {
  constexpr double most_steps = 8;
  double step = std::pow(10, std::floor(std::log10(duration / most_steps)));
  for (const double factor : {2.0, 2.5, 2.0}) {
    if (duration / step > most_steps) step *= factor;
  }
  const bool in_milliseconds = step >= 1000;
  std::string svg;
  for (int tick = 0; tick * step <= duration; ++tick) {
    const double x = margin + tick * step / duration * plot_width;
    svg += fmt::format("<path class=\"rule\" d=\"M{:.0f} {}v5\"/>\n", x, y);
    svg += label(x, y + 20, "note middle",
                 fmt::format("{:g} {}", tick * step / (in_milliseconds ? 1000 : 1),
                             in_milliseconds ? "ms" : "us"));
  }
  return svg;
}

}  // namespace

std::string draw_series(const Measurement& measurement) {
  const double duration = std::max(measurement.microseconds_to(measurement.samples()), 0.001);
  std::string body = label(margin, 32, "title", measurement.title());
  body += label(margin, 52, "note",
                fmt::format("The value of each of {} samples, over {}", measurement.samples(),
                            measurement.list.simulated
                                ? "the time that the simulator took, which is not a GPU's"
                                : "the GPU's time"));
  int top = heading_height;
  for (const Counter& counter : measurement.profile.counters) {
    body += label(margin, top + 22, "name", counter.name);
    if (measurement.list.is_modelled(counter.name)) {
      body += panel(columns_of(measurement, counter, duration), counter, top);
      top += plot_height;
    } else {
      body += label(margin + plot_width, top + 22, "note end", "not modelled");
    }
    top += label_height;
  }
  top += 8;
  body += time_axis(duration, top);

  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<style>
text {{ font-family: sans-serif; font-size: 13px; fill: #1f2328 }}
.title {{ font-size: 17px; font-weight: bold }}
.name {{ font-weight: bold }}
.note {{ fill: #59636e }}
.end {{ text-anchor: end }}
.middle {{ text-anchor: middle }}
.area {{ fill: #2f6fb7 }}
.rule {{ stroke: #8c959f; fill: none }}
</style>
<rect width="{0}" height="{1}" fill="#fff"/>
{2}</svg>
)",
      plot_width + 2 * margin, top + axis_height, body);
}

}  // namespace barewave::tools
