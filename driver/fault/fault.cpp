#include <algorithm>
#include <utility>

#include <barewave/fault.hpp>

#include "fault/render.hpp"

namespace barewave {

using fault::Outcome;

Fault::Fault(QueueReport report)
    : Error(render_text(Outcome::fault, report)),
      report_(std::make_shared<const QueueReport>(std::move(report))) {}

Fault::~Fault() = default;

bool Fault::has(Exception exception) const {
  return std::ranges::find(exceptions(), exception) != exceptions().end();
}

std::string Fault::json() const { return render_json(Outcome::fault, *report_); }

Timeout::Timeout(QueueReport report)
    : Error(render_text(Outcome::timeout, report)),
      report_(std::make_shared<const QueueReport>(std::move(report))) {}

Timeout::~Timeout() = default;

std::string Timeout::json() const { return render_json(Outcome::timeout, *report_); }

}  // namespace barewave
