__attribute__((amdgpu_kernel)) void nothing(void) {}
