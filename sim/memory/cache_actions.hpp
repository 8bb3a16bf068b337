#pragma once

#include <cstdint>

namespace sim {

/// What a cache control packet asks for, whichever layout it came in.
struct CacheActions {
  bool invalidate_instruction = false;
  bool invalidate_scalar = false;
  bool invalidate_vector = false;
  bool invalidate_l1 = false;
  bool invalidate_l2 = false;
  bool write_back_l2 = false;

  /// From GCR_CNTL as ACQUIRE_MEM and SDMA's GCR packet lay it out: GLI_INV in 1:0, GL2_WB in 15.
  static constexpr CacheActions from_gcr(std::uint32_t gcr) {
    return {.invalidate_instruction = (gcr & 3) != 0,
            .invalidate_scalar = (gcr & 1 << 7) != 0,
            .invalidate_vector = (gcr & 1 << 8) != 0,
            .invalidate_l1 = (gcr & 1 << 9) != 0,
            .invalidate_l2 = (gcr & 1 << 14) != 0,
            .write_back_l2 = (gcr & 1 << 15) != 0};
  }
};

}  // namespace sim
