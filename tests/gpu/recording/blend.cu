// The program of the stored recording. Its launch has one of each thing that a recording holds.
#include <cuda.h>

struct Rows {
    const float *const *starts;
    int count;
};

__constant__ float weights[2];

__global__ void blend(float *y, Rows rows, const __grid_constant__ CUtensorMap map) {
    __shared__ alignas(128) float tile[32];
    __shared__ unsigned long long arrived;
    const unsigned barrier = __cvta_generic_to_shared(&arrived);
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
                     "fence.proxy.async;\n"
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;\n"
                     "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%1], [%2, {0, 1}], [%0];\n"
                     "{ .reg .pred done;\n"
                     "wait: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;\n"
                     "@!done bra wait; }" ::"r"(barrier),
                     "r"((unsigned)__cvta_generic_to_shared(tile)), "l"(&map)
                     : "memory");
    __syncthreads();
    // nvcc leaves this product and this sum for ptxas to fuse.
    float product;
    asm("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(tile[threadIdx.x]), "f"(weights[1]));
    y[threadIdx.x] = product + rows.starts[threadIdx.x % rows.count][threadIdx.x];
}

int main() {
    float host[48], *x, *y, **table;
    for (int i = 0; i < 48; i++)
        host[i] = 1.0f / (i + 3);
    cudaMalloc(&x, sizeof host);
    cudaMalloc(&y, 32 * sizeof *y);
    cudaMalloc(&table, 2 * sizeof *table);
    float *starts[] = {x + 16, x};
    cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemset(y, 0, 32 * sizeof *y);
    cudaMemcpy(table, starts, sizeof starts, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(weights, host + 3, sizeof weights);
    CUtensorMap map;
    const cuuint64_t size[] = {16, 3}, strides[] = {64};
    const cuuint32_t box[] = {16, 2}, steps[] = {1, 1};
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, x, size, strides, box, steps,
                           {}, {}, {}, {});
    blend<<<1, 32>>>(y, {table, 2}, map);
    return cudaDeviceSynchronize();
}
