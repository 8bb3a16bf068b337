// What outside runtimes ask of a dma-buf's descriptor and of a render node.

#include <drm.h>
#include <unistd.h>

#include "client.hpp"

namespace kfd_test {
namespace {

PROCESS_TEST(Dmabuf, SeeksOnlyToItsEndAndItsStart) {
  const Gpu gpu;
  abi::ExportDmabuf exported{.handle = gpu.try_allocate(3 * page, gtt).handle};
  ASSERT_EQ(call(gpu.kfd, abi::export_dmabuf_request, exported), 0);
  const auto dmabuf = static_cast<int>(exported.descriptor);
  const auto seek = [&](off_t offset, int whence) {
    const off_t position = lseek(dmabuf, offset, whence);
    return position < 0 ? -errno : position;
  };
  EXPECT_EQ(seek(0, SEEK_END), 3 * page);
  EXPECT_EQ(seek(0, SEEK_SET), 0);
  EXPECT_EQ(seek(0, SEEK_CUR), -EINVAL);
  EXPECT_EQ(seek(1, SEEK_SET), -EINVAL);
}

PROCESS_TEST(SyncObject, IsCreatedAndDestroyedOnce) {
  const Gpu gpu;
  EXPECT_EQ(call(gpu.render, DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create{.flags = 2}), EINVAL);
  drm_syncobj_create created{};
  ASSERT_EQ(call(gpu.render, DRM_IOCTL_SYNCOBJ_CREATE, created), 0);
  EXPECT_NE(created.handle, 0U);
  drm_syncobj_destroy destroyed{.handle = created.handle};
  EXPECT_EQ(call(gpu.render, DRM_IOCTL_SYNCOBJ_DESTROY, destroyed), 0);
  EXPECT_EQ(call(gpu.render, DRM_IOCTL_SYNCOBJ_DESTROY, destroyed), EINVAL);
}

}  // namespace
}  // namespace kfd_test
