// The kernels of group_copy.yaml and ring.yaml as their authors would write them, with no checks.
// Prints the seconds from the launch of one of them to its end.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>

constexpr uint32_t TOTAL = 1 << 30, UNIT = 4 << 20, BLOCKS = 128;
constexpr int ITEMS = 1024, STAGES = 4, WIDTH = 2048, COMPUTE = 256;

__device__ uint32_t share_start(uint32_t bytes, uint32_t member, uint32_t members) {
    uint32_t units = bytes / 16;
    return 16 * (member * (units / members) + min(member, units % members));
}

__global__ void group_copy(const uint4 *__restrict__ src, uint4 *__restrict__ dst) {
    for (uint32_t at = 0; at < TOTAL; at += UNIT) {
        uint32_t slice = min(UNIT, TOTAL - at);
        uint32_t lo = at + share_start(slice, blockIdx.x, gridDim.x);
        uint32_t hi = at + share_start(slice, blockIdx.x + 1, gridDim.x);
#pragma unroll 4
        for (uint32_t piece = lo / 16 + threadIdx.x; piece < hi / 16; piece += 512)
            dst[piece] = src[piece];
    }
}

__device__ uint32_t shared(const void *pointer) {
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

__device__ void wait(uint64_t *bar, int parity) {
    for (uint32_t passed = 0; !passed;)
        asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p;}"
                     : "=r"(passed)
                     : "r"(shared(bar)), "r"(parity)
                     : "memory");
}

__global__ void ring(const float *x, float *y) {
    __shared__ __align__(128) float stage[STAGES][WIDTH];
    __shared__ uint64_t full[STAGES], empty[STAGES];
    if (threadIdx.x < STAGES) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(&full[threadIdx.x])));
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared(&empty[threadIdx.x])),
                     "n"(COMPUTE));
        asm volatile("fence.proxy.async;" ::: "memory");
    }
    __syncthreads();
    for (int k = 0; k < ITEMS && threadIdx.x <= COMPUTE; k++) {
        int slot = k % STAGES, first = (blockIdx.x * ITEMS + k) * WIDTH;
        if (threadIdx.x == COMPUTE) {
            wait(&empty[slot], (k / STAGES + 1) % 2);
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;"
                         "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                         " [%0], [%1], %2, [%3];" ::"r"(shared(stage[slot])),
                         "l"(x + first), "n"(4 * WIDTH), "r"(shared(&full[slot]))
                         : "memory");
            continue;
        }
        wait(&full[slot], k / STAGES % 2);
        for (int at = 4 * threadIdx.x; at < WIDTH; at += 4 * COMPUTE) {
            float4 v = *(const float4 *)&stage[slot][at];
            *(float4 *)&y[first + at] = {v.x + v.x, v.y + v.y, v.z + v.z, v.w + v.w};
        }
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&empty[slot])) : "memory");
    }
}

int main(int count, char **arguments) {
    void *from, *to;
    cudaFuncAttributes attributes; // asking for them loads each kernel ahead of the timing
    if (count != 2 || cudaMalloc(&from, TOTAL) || cudaMalloc(&to, TOTAL) ||
        cudaMemset(from, 0, TOTAL) || cudaFuncGetAttributes(&attributes, ring) ||
        cudaFuncGetAttributes(&attributes, group_copy) || cudaDeviceSynchronize())
        return 2;
    auto started = std::chrono::steady_clock::now();
    if (strcmp(arguments[1], "ring") == 0)
        ring<<<BLOCKS, COMPUTE + 128>>>((const float *)from, (float *)to);
    else
        group_copy<<<BLOCKS, 512>>>((const uint4 *)from, (uint4 *)to);
    cudaError_t status = cudaDeviceSynchronize();
    std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started;
    printf("kernel %.6f\n", spent.count());
    return status != cudaSuccess;
}
