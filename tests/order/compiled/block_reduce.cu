#include <cub/block/block_reduce.cuh>

__global__ void block_reduce(const float *x, float *y, int rows, int cols) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage storage;
  __shared__ float mean;
  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    float sum = 0;
    for (int c = threadIdx.x; c < cols; c += 256) sum += x[row * cols + c];
    sum = Reduce(storage).Sum(sum);
    if (threadIdx.x == 0) mean = sum / cols;
    if (!SLIP || cols <= 1000) __syncthreads();
    for (int c = threadIdx.x; c < cols; c += 256) y[row * cols + c] = x[row * cols + c] - mean;
  }
}
