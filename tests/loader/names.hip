#define KERNEL __attribute__((global))

namespace maths {
__attribute__((device)) long total = 7;

template <class T, int N>
KERNEL void scale(T* values) {
  *values *= N + total;
}
template KERNEL void scale<float, 2>(float*);
template KERNEL void scale<unsigned, 3>(unsigned*);

KERNEL void clear(int* value) { *value = 0; }
}  // namespace maths

KERNEL void fill(int* value) { *value = 1; }
KERNEL void fill(float* value) { *value = 1; }
extern "C" KERNEL void f(int* value) { *value = 2; }
