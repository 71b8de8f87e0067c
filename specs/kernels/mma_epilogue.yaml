# verify: ok
# sim: ok
spec: 1
about: Four warps store their accumulator fragments, laid out as mma.m16n8k16 leaves them.
params:
  M: {min: 1, max: 16384}
  N: {min: 1, max: 16384}
buffers:
  c: {type: float, size: [M, N], write: once}
launch:
  grid: ["ceil_div(N, 64)", "ceil_div(M, 64)"]
  block: 128
kernel: |
  const int warp = threadIdx.x >> 5, lane = threadIdx.x & 31;
  const int warp_row = blockIdx.y * 64 + (warp / 2) * 32;
  const int warp_col = blockIdx.x * 64 + (warp % 2) * 32;
  #pragma unroll
  for (int mi = 0; mi < 2; mi++)
    #pragma unroll
    for (int ni = 0; ni < 4; ni++)
      #pragma unroll
      for (int r = 0; r < 4; r++) {
        int row = warp_row + mi * 16 + (lane >> 2) + (r >> 1) * 8;
        int col = warp_col + ni * 8 + (lane & 3) * 2 + (r & 1);
        if (row < M && col < N) c[row * N + col] = 0.0f;
      }
cases:
  - {M: 70, N: 100}
