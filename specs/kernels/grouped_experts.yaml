# verify: ok
# sim: ok
spec: 1
about: Persistent blocks walk the experts' row ranges, counting tiles as they go.
params:
  experts: {min: 1, max: 64}
  rows: {min: 1, max: 65536}
  N: {min: 1, max: 4096}
buffers:
  offsets: {type: int, size: experts + 1, init: random, values: {min: 0, max: rows, sorted: true}}
  out: {type: half, size: [rows, N], write: at_most_once}
launch: {grid: [16, experts], block: 64}
kernel: |
  int first = offsets[blockIdx.y], m = offsets[blockIdx.y + 1] - first;
  int m_tiles = (m + 15) / 16, n_tiles = (N + 63) / 64;
  for (int tile = blockIdx.x; tile < m_tiles * n_tiles; tile += gridDim.x) {
    int tm = tile % m_tiles, tn = tile / m_tiles, col = tn * 64 + threadIdx.x;
    for (int r = tm * 16; r < min(m, tm * 16 + 16); r++)
      if (col < N) out[(first + r) * N + col] = 0.0f;
  }
cases:
  - {experts: 3, rows: 100, N: 70}
