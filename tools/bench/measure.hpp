// Runs the cases in interleaved rounds.
#pragma once

#include <span>

#include <barewave/device.hpp>

#include "bench/cases.hpp"
#include "bench/results.hpp"

namespace barewave::tools::bench {

/// A case that fails gets a row that says why, and the others go on. A terminal shows progress.
Results measure(const Device& gpu, std::span<const Case> cases, const Settings& settings);

}  // namespace barewave::tools::bench
