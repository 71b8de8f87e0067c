# proves: race deadlock uninitialized
# slip: __syncthreads(); // the sums are read
# with: ;
# breaks: race
spec: 1
about: A maximum and a sum for each row go through one array of partial results.
params:
  rows:  {min: 1, max: 16384}
  cols:  {min: 1, max: 16384}
  warps: {min: 1, max: 8}
buffers:
  x: {type: float, size: [rows, cols], init: random}
  y: {type: float, size: [rows, cols], write: once}
launch: {grid: "min(rows, 16)", block: 32 * warps}
kernel: |
  __shared__ float part[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    float top = -INFINITY, sum = 0;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) top = fmaxf(top, x[row * cols + c]);
    for (int d = 16; d; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
    if (lane == 0) part[warp] = top;
    __syncthreads();
    top = lane < warps ? part[lane] : -INFINITY;
    for (int d = 16; d; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
    __syncthreads();
    for (int c = threadIdx.x; c < cols; c += blockDim.x) sum += expf(x[row * cols + c] - top);
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    if (lane == 0) part[warp] = sum;
    __syncthreads();
    sum = 0;
    for (int w = 0; w < warps; w++) sum += part[w];
    __syncthreads(); // the sums are read
    for (int c = threadIdx.x; c < cols; c += blockDim.x)
      y[row * cols + c] = expf(x[row * cols + c] - top) / sum;
  }
