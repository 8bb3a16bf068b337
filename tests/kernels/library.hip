// Built twice, with a different PART and STEP. These two declarations stand in for HIP's headers.
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);

template <class T>
__attribute__((global)) void twice(T* value) {
  *value *= 2;
}

namespace PART {

__attribute__((device)) int step = STEP;

__attribute__((global)) void add(int* value) { *value += step; }

void* instantiate() { return reinterpret_cast<void*>(twice<int>); }

}  // namespace PART
