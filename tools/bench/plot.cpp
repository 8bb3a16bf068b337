// One panel for each test, with each row's distribution drawn over a logarithmic axis.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "bench/cases.hpp"
#include "bench/output.hpp"

namespace barewave::tools::bench {
namespace {

// In pixels.
constexpr int page_width = 940;
constexpr int margin = 24;
constexpr int barrier_left = 118;
constexpr int plot_left = 244;
constexpr int plot_right = 764;
constexpr int median_right = 846;
constexpr int p99_right = page_width - margin;
constexpr int line_height = 18;
constexpr int row_height = 28;
constexpr int ridge_height = 21;

constexpr std::string_view ink = "#1f2328";
constexpr std::string_view faint_ink = "#656d76";
constexpr std::string_view grid_ink = "#e1e4e8";
constexpr std::string_view warning_ink = "#b3261e";

/// These stay distinct with the common kinds of colour blindness.
std::string_view colour_of(const RowName& row) {
  if (row.path == baseline_path) return "#e69f00";
  return row.path == "pm4" ? "#0072b2" : "#009e73";
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      default: result += letter;
    }
  }
  return result;
}

class Axis {
 public:
  void include(const Times& times) {
    constexpr double padding = 1.2;
    least_ = std::min({least_, times.percentiles.front() / padding, times.median / padding});
    most_ = std::max({most_, times.p99 * padding, times.median * padding});
  }

  double x(double time) const {
    return plot_left +
           (plot_right - plot_left) * std::log(time / least_) / std::log(most_ / least_);
  }

  /// Round times that leave room for their labels, the roundest taking precedence.
  std::vector<double> ticks() const {
    constexpr double label_width = 62;
    std::vector<double> ticks;
    for (const double factor : {1., 2., 5., 3., 1.5, 7., 4., 2.5, 6., 8., 1.2}) {
      for (int exponent = -3; factor * std::pow(10., exponent) <= most_; ++exponent) {
        const double time = factor * std::pow(10., exponent);
        const auto is_near = [&](double tick) { return std::abs(x(tick) - x(time)) < label_width; };
        if (time >= least_ && std::ranges::none_of(ticks, is_near)) ticks.push_back(time);
      }
    }
    return ticks;
  }

 private:
  double least_ = std::numeric_limits<double>::max();
  double most_ = 0;
};

/// The outline of a distribution: a Gaussian kernel at each percentile, scaled to the row's height.
std::string ridge_points(const Times& times, const Axis& axis, int base) {
  constexpr double bandwidth = 3.5;
  constexpr int step = 2;
  const auto left = static_cast<int>(axis.x(times.percentiles.front()) - 3 * bandwidth);
  const auto right = static_cast<int>(axis.x(times.p99) + 3 * bandwidth);
  const int first = std::clamp(left, plot_left, plot_right);
  const int last = std::clamp(right, first, plot_right);

  std::vector<double> density;
  for (int x = first; x <= last; x += step) {
    double& sum = density.emplace_back();
    for (const double time : times.percentiles) {
      sum += std::exp(-0.5 * std::pow((axis.x(time) - x) / bandwidth, 2));
    }
  }
  const double peak = std::max(1.0, std::ranges::max(density));
  std::string points = fmt::format("{},{}", first, base);
  for (int x = first; const double value : density) {
    points += fmt::format(" {},{:.1f}", x, base - ridge_height * value / peak);
    x += step;
  }
  return points + fmt::format(" {},{}", last, base);
}

class Plot {
 public:
  Plot(const Results& results, const Results* old) : results_(results), old_(old) {
    draw_header();
    for (const std::span<const Row> group : results.groups()) draw_panel(group);
  }

  std::string svg() const {
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
        "font-family='sans-serif' font-size='12'>\n"
        "<rect width='{0}' height='{1}' fill='white'/>\n{2}</svg>\n",
        page_width, y_ + margin, body_);
  }

 private:
  static constexpr std::string_view ending_here = " text-anchor='end'";

  void text(double x, std::string_view words, std::string_view colour = ink,
            std::string_view attributes = "") {
    body_ += fmt::format("<text x='{:.1f}' y='{}' fill='{}'{}>{}</text>\n", x, y_, colour,
                         attributes, escaped(words));
  }

  void paragraph(std::string_view words, std::string_view colour = faint_ink) {
    y_ += line_height;
    text(margin, words, colour);
  }

  void upright(double x, int height, std::string_view colour, double width) {
    body_ += fmt::format("<path d='M{:.1f} {}v{}' stroke='{}' stroke-width='{}'/>\n", x, y_,
                         -height, colour, width);
  }

  void draw_header() {
    y_ = margin + line_height;
    text(margin, "PM4 against AQL: time for each launch", ink,
         " font-size='19' font-weight='bold'");
    y_ += line_height / 3;
    for (const std::string& line : describe_run(results_)) paragraph(line);
    paragraph(
        "Each shape is a distribution. The tall mark is its median, and the short one its p99.");
    if (old_ != nullptr) paragraph("Dashed: " + describe_run(*old_).front());
    if (results_.simulated) paragraph(simulated_warning, warning_ink);
  }

  const Row* old_row(const Row& row) const {
    return old_ != nullptr ? old_->find(row.name) : nullptr;
  }

  void draw_panel(std::span<const Row> group) {
    Axis axis;
    for (const Row& row : group) {
      if (!row.has_times()) continue;
      axis.include(row.times);
      if (const Row* before = old_row(row)) axis.include(before->times);
    }

    y_ += 2 * line_height;
    text(margin, heading_of(group.front().name) + (results_.simulated ? " (simulated)" : ""), ink,
         " font-size='14' font-weight='bold'");
    text(median_right, "median", faint_ink, ending_here);
    text(p99_right, "p99", faint_ink, ending_here);

    const int top = y_ + line_height / 3;
    const int height = static_cast<int>(group.size()) * row_height + line_height / 3;
    for (const double tick : axis.ticks()) {
      y_ = top + height;
      upright(axis.x(tick), height, grid_ink, 1);
      y_ += line_height * 3 / 4;
      text(axis.x(tick), duration_text(tick), faint_ink, " font-size='11' text-anchor='middle'");
    }
    y_ = top;
    for (const Row& row : group) draw_row(row, axis);
    y_ += line_height;
  }

  void draw_row(const Row& row, const Axis& axis) {
    y_ += row_height;
    text(margin, path_label(row.name));
    text(barrier_left, row.name.barrier, faint_ink);
    if (!row.has_times()) return text(plot_left, "failed", warning_ink);

    body_ += fmt::format("<polygon points='{0}' fill='{1}' fill-opacity='0.55' stroke='{1}'/>\n",
                         ridge_points(row.times, axis, y_), colour_of(row.name));
    if (const Row* before = old_row(row)) {
      body_ +=
          fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-dasharray='3 2'/>\n",
                      ridge_points(before->times, axis, y_), faint_ink);
    }
    upright(axis.x(row.times.median), ridge_height + 2, ink, 1.5);
    upright(axis.x(row.times.p99), ridge_height / 2, ink, 1);
    text(median_right, duration_text(row.times.median), ink, ending_here);
    text(p99_right, duration_text(row.times.p99), faint_ink, ending_here);
  }

  const Results& results_;
  const Results* old_;
  std::string body_;
  int y_ = 0;  ///< The baseline of what is being drawn.
};

}  // namespace

std::string plot_svg(const Results& results, const Results* old) {
  return Plot(results, old).svg();
}

}  // namespace barewave::tools::bench
