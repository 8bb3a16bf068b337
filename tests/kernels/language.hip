#include "language.h"

namespace hip {

BW_DEVICE int hip_step = 3;

template <class T>
__attribute__((global)) void from_hip(T* values) {
  ROTATE_AND_REPORT(values, hip_step);
}
template __attribute__((global)) void from_hip<int>(int*);

}  // namespace hip
