# proves: race deadlock uninitialized result
# slip: now ^= 1;
# with: now = k < 20 ? now ^ 1 : now;
# breaks: race or result
spec: 1
about: The next tile is loaded into a register while this one is used.
params:
  tiles: {min: 1, max: 1 << 16}
buffers:
  x: {type: float, size: [tiles, 128], init: random}
  y: {type: float, size: [tiles, 128], write: once, expect: "x[i ^ 127]"}
launch: {grid: 1, block: 128}
kernel: |
  __shared__ float s[2][128];
  int t = threadIdx.x, now = 0;
  s[0][t] = x[t];
  __syncthreads();
  for (int k = 0; k < tiles; k++) {
    float next = 0;
    if (k + 1 < tiles) next = x[(k + 1) * 128 + t];
    y[k * 128 + t] = s[now][127 - t];
    now ^= 1;
    if (k + 1 < tiles) s[now][t] = next;
    __syncthreads();
  }
