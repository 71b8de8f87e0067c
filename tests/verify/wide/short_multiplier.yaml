spec: 1
about: A compiler divides a small index by 12 with a short multiplier.
params: {n: {min: 1, max: 1 << 20}}
buffers:
  y: {type: float, size: [4, n, 12], write: once}
launch: {grid: "48 * ceil_div(n, 64)", block: 64}
kernel: |
  int pair = blockIdx.x % 48, batch = pair * 171 >> 11, head = pair - batch * 12;
  int token = blockIdx.x / 48 * 64 + 63 - threadIdx.x;
  if (token < n) y[(batch * n + token) * 12 + head] = 0;
