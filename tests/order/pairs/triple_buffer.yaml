# proves: race deadlock uninitialized result
# slip: int slots = ahead + 1;
# with: int slots = min(ahead + 1, 4);
# breaks: race
# slow
spec: 1
about: Tiles are loaded ahead into a ring, with one barrier a turn.
params:
  tiles: {min: 1, max: 1 << 16}
  ahead: {min: 1, max: 6}
host: |
  int slots = ahead + 1;
buffers:
  x: {type: float, size: [tiles, 64], init: random}
  y: {type: float, size: [tiles, 64], write: once, expect: "x[i ^ 63]"}
launch: {grid: 1, block: 64}
kernel: |
  __shared__ float s[7 * 64];
  int t = threadIdx.x;
  for (int k = 0; k < ahead && k < tiles; k++) s[k * 64 + t] = x[k * 64 + t];
  for (int k = 0; k < tiles; k++) {
    __syncthreads();
    if (k + ahead < tiles) s[(k + ahead) % slots * 64 + t] = x[(k + ahead) * 64 + t];
    y[k * 64 + t] = s[k % slots * 64 + 63 - t];
  }
