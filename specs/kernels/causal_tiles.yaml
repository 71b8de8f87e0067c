# verify: ok
# sim: ok
spec: 1
about: Causal attention fills the score tiles on and below the diagonal, longest rows first.
params:
  n: {min: 1, max: 16384}
buffers:
  s: {type: float, size: [n, n], write: once, region: "i % n <= i / n"}
launch:
  grid: ceil_div(n, 64)
  block: 64
kernel: |
  int m_block = gridDim.x - 1 - blockIdx.x;
  int row = m_block * 64 + threadIdx.x;
  if (row >= n) return;
  int n_block_max = min((n + 31) / 32, ((m_block + 1) * 64 + 31) / 32);
  for (int n_block = 0; n_block < n_block_max; n_block++)
    for (int j = 0; j < 32; j++) {
      int col = n_block * 32 + j;
      if (col <= row) s[row * n + col] = 0.0f;
    }
cases:
  - {n: 100}
