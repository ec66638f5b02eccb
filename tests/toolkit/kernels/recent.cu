// Compiled and never run: the instructions that came with sm_90 and later, which only PTX reaches.
#include <cstdint>

#define KERNEL extern "C" __global__ void
#define PTX(text, ...) asm volatile(text __VA_ARGS__ : "memory")
#define SHARED(pointer) uint32_t(__cvta_generic_to_shared(pointer))

KERNEL copies(float *global, const void *map, int count) {
    __shared__ alignas(1024) float tile[1024];
    __shared__ uint64_t barrier;
    uint32_t to = SHARED(tile), ready = SHARED(&barrier), a, b, c, d;
    PTX("{.reg .pred p; setp.lt.u32 p, %2, 7; cp.async.ca.shared.global [%0], [%1], 4, p;}", : : "r"(to), "l"(global), "r"(threadIdx.x));
    PTX("cp.async.cg.shared.global [%0], [%1], 16, %2;", : : "r"(to + 16), "l"(global), "r"(threadIdx.x));
    PTX("mbarrier.init.shared.b64 [%0], %1; cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", : : "r"(ready), "r"(count));
    PTX("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];", : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(to));
    PTX("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;", : "+r"(a) :);
#if __CUDA_ARCH__ >= 900
    PTX("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0,%1,%2,%3};", : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(to));
    PTX("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;", : :);
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", : : "r"(ready), "r"(count));
    PTX("mbarrier.expect_tx.shared.b64 [%0], 128;", : : "r"(ready));
    PTX("mbarrier.complete_tx.shared.b64 [%0], 128;", : : "r"(ready));
    PTX("mbarrier.arrive.shared.b64 _, [%0], %1;", : : "r"(ready), "r"(count));
    PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", : : "r"(count));
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];", : : "r"(to), "l"(global), "r"(ready));
    PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0}], [%2];", : : "r"(to), "l"(map), "r"(ready));
    PTX("{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again;}", : : "r"(ready));
    PTX("fence.proxy.async;", : :);
    PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {0, 0}], [%0];", : : "r"(to), "l"(map));
    PTX("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%1, {0, 0}], [%0];", : : "r"(to), "l"(map));
    PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%1], [%0], 64;", : : "r"(to), "l"(global));
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; fence.proxy.async.global;", : :);
    PTX("cp.async.bulk.prefetch.L2.global [%0], 64; prefetch.tensormap [%1];", : : "l"(global), "l"(map));
    PTX("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {0, 0}]; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", : : "l"(map));
    PTX("barrier.cluster.arrive; barrier.cluster.wait; griddepcontrol.wait; griddepcontrol.launch_dependents;", : :);
    PTX("st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], 1, [%1];", : : "r"(count), "r"(ready));
    PTX("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], 1, [%1];", : : "r"(count), "r"(ready));
    PTX("multimem.ld_reduce.global.add.f32 %0, [%1]; multimem.st.global.f32 [%1], %0; multimem.red.global.add.f32 [%1], %0;", : "=f"(tile[1]) : "l"(global));
    PTX("red.global.add.noftz.v4.f16x2 [%0], {%1,%2,%3,%4}; red.global.add.noftz.v2.bf16x2 [%0], {%1,%2};", : : "l"(global), "r"(a), "r"(b), "r"(c), "r"(d));
    atomicAdd((float2 *)global, make_float2(1, 2));
    global[0] = atomicAdd((float4 *)global, make_float4(1, 2, 3, 4)).w;
#endif
#if __CUDA_ARCH__ >= 1000
    PTX("ld.global.v8.b32 {%0,%1,%2,%3,_,_,_,_}, [%4]; st.global.v8.b32 [%4+64], {%0,%1,%2,%3,%0,%1,%2,%3};", : "+r"(a), "+r"(b), "+r"(c), "+r"(d) : "l"(global));
    PTX("st.bulk.shared::cta [%0], 64, 0;", : : "r"(to));
    PTX("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [%0], [%1];", : : "r"(to), "r"(ready));
    PTX("fma.rn.f32x2 %0, %0, %0, %1; add.f32x2 %0, %0, %1; mul.f32x2 %0, %0, %0;", : "+l"(((uint64_t *)global)[threadIdx.x]) : "l"(*(uint64_t *)map));
#endif
    PTX("mbarrier.inval.shared.b64 [%0];", : : "r"(ready));
    global[1] = a + b + c + d;
}

KERNEL products(float *global, const uint64_t *descriptors, uint32_t a, uint32_t b) {
    __shared__ uint64_t barrier;
    uint64_t left = descriptors[0], right = descriptors[1];
    float w = global[0], x = global[1], y = global[2], z = global[3];
#define SUMS "+f"(w), "+f"(x), "+f"(y), "+f"(z)
    PTX("mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%4,%5}, {%0,%1,%2,%3}, %4, 0;", : SUMS : "r"(a), "r"(b));
#if __CUDA_ARCH__ >= 900
    PTX("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%5,%4,%5}, {%4,%5}, {%0,%1,%2,%3};", : SUMS : "r"(a), "r"(b));
#endif
#if __CUDA_ARCH__ == 900
    PTX("wgmma.fence.sync.aligned;", : :);
    PTX("wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 1, 0;", : SUMS : "l"(left), "l"(right));
    PTX("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, {%4,%5,%4,%5}, %6, 1, 1, 1, 1;", : SUMS : "r"(a), "r"(b), "l"(right));
    PTX("wgmma.commit_group.sync.aligned;", : :);
    PTX("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0,%1,%2,%3}, %4, %5, 1, 1, 1;", : SUMS : "l"(left), "l"(right));
    PTX("wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e5m2 {%0,%1,%2,%3}, %4, %5, 1, 1, 1;", : SUMS : "l"(left), "l"(right));
    PTX("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1; wgmma.wait_group.sync.aligned 0;", : SUMS :);
    PTX("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%0,%1,%2,%3}, %4, %5, 1; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;", : "+r"(a), "+r"(b), "+r"(((int *)global)[8]), "+r"(((int *)global)[9]) : "l"(left), "l"(right));
#elif __CUDA_ARCH__ == 1000
    PTX("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32; tcgen05.fence::after_thread_sync;", : : "r"(SHARED(&barrier)));
    PTX("tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, 1;", : : "r"(a), "l"(left), "l"(right), "r"(b));
    PTX("tcgen05.mma.cta_group::1.kind::f8f6f4 [%0], [%0], %1, %2, 1;", : : "r"(a), "l"(right), "r"(b));
    PTX("tcgen05.mma.cta_group::1.kind::i8 [%0], %1, %2, %3, 1;", : : "r"(a), "l"(left), "l"(right), "r"(b));
    PTX("tcgen05.mma.cta_group::1.kind::mxf4.block_scale [%0], %1, %2, %3, [%0], [%0], 1;", : : "r"(a), "l"(left), "l"(right), "r"(b));
    PTX("tcgen05.cp.cta_group::1.128x256b [%0], %1; tcgen05.shift.cta_group::1.down [%0];", : : "r"(a), "l"(left));
    PTX("tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [%0];", : : "r"(SHARED(&barrier)));
    PTX("tcgen05.st.sync.aligned.32x32b.x4.b32 [%4], {%0,%1,%2,%3}; tcgen05.wait::st.sync.aligned;", : SUMS : "r"(a));
    PTX("tcgen05.ld.sync.aligned.16x256b.x1.b32 {%0,%1,%2,%3}, [%4]; tcgen05.wait::ld.sync.aligned;", : SUMS : "r"(a));
    PTX("tcgen05.ld.sync.aligned.32x32b.x4.b32 {%0,%1,%2,%3}, [%4]; redux.sync.max.f32 %0, %0, -1;", : SUMS : "r"(a));
    PTX("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32; tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;", : : "r"(a));
#elif __CUDA_ARCH__ == 1200
    PTX("mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0 {%0,%1,%2,%3}, {%4,%5,%4,%5}, {%4,%5}, {%0,%1,%2,%3}, %4, {0, 0}, %5, {0, 0};", : SUMS : "r"(a), "r"(b));
#endif
    global[threadIdx.x] = w + x + y + z + a + b + left + right + barrier;
}
