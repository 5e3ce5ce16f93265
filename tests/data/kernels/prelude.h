// What lets kernels.cl compile as OpenCL C with no library, and as C for the host.

#if defined(__AMDGCN__)
#define SHARED local
#define ITEM(axis) __builtin_amdgcn_workitem_id_##axis()
#define GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()
#define GROUP_SIZE(axis) __builtin_amdgcn_workgroup_size_##axis()
#define GRID_SIZE(axis) __builtin_amdgcn_grid_size_##axis()
#define BARRIER()                                          \
  do {                                                     \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
    __builtin_amdgcn_s_barrier();                          \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); \
  } while (0)

#elif defined(__R600__)
#define SHARED local
#define SIZES(axis)                                                     \
  uint group_size_##axis(void) __asm("llvm.r600.read.local.size." #axis); \
  uint grid_size_##axis(void) __asm("llvm.r600.read.global.size." #axis);
SIZES(x) SIZES(y) SIZES(z)
void group_barrier(void) __asm("llvm.r600.group.barrier");
#define ITEM(axis) __builtin_r600_read_tidig_##axis()
#define GROUP(axis) __builtin_r600_read_tgid_##axis()
#define GROUP_SIZE(axis) group_size_##axis()
#define GRID_SIZE(axis) grid_size_##axis()
#define BARRIER() group_barrier()

#else
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long long ulong;
typedef _Float16 half;
struct triple { uint x, y, z; };
extern _Thread_local struct triple item;
extern struct triple group, group_size, grid_size;
void group_barrier(void);
#define kernel
#define global
#define local
#define private
#define constant const
#define SHARED static
#define ITEM(axis) item.axis
#define GROUP(axis) group.axis
#define GROUP_SIZE(axis) group_size.axis
#define GRID_SIZE(axis) grid_size.axis
#define BARRIER() group_barrier()
#endif

#define ID(axis) (GROUP(axis) * GROUP_SIZE(axis) + ITEM(axis))
#define INLINE static inline __attribute__((always_inline))
#define KERNEL(name) kernel void name(global const uint *in, global uint *out, uint n)
#define CAST(to, from, value) (((union { from given; to seen; }){.given = (value)}).seen)
