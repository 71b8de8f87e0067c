# verify: ok
# sim: ok
spec: 1
about: Block scales are stored in 128 x 4 tiles, interleaved by 32 rows.
params:
  m: {min: 1, max: 16384}
  k: {min: 1, max: 1024}
host: |
  int m_tiles = (m + 127) / 128, k_tiles = (k + 3) / 4;
buffers:
  sf: {type: uint8_t, size: m_tiles * k_tiles * 512, write: once}
launch:
  grid: min(m_tiles * 128, 264)
  block: 64
kernel: |
  for (int row = blockIdx.x; row < m_tiles * 128; row += gridDim.x)
    for (int col = threadIdx.x; col < k_tiles * 4; col += blockDim.x) {
      int at = (row / 128) * k_tiles * 512 + (col / 4) * 512 + (row % 32) * 16 + ((row % 128) / 32) * 4 + col % 4;
      sf[at] = row < m && col < k ? 1 : 0;
    }
cases:
  - {m: 130, k: 9}
