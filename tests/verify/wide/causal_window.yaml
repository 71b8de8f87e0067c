spec: 1
about: Tiles of keys before the window and after the diagonal are skipped.
params: {n: {min: 1, max: 65536}, w: {min: 1, max: 4096}}
buffers:
  k: {type: float, size: [n, 16], init: random, read: all}
  o: {type: float, size: n, write: once}
launch: {grid: "ceil_div(n, 64)", block: 64}
kernel: |
  int q = blockIdx.x * 64 + threadIdx.x; float s = 0;
  int first = max(0, (int)blockIdx.x * 64 - w + 1) / 32, last = ceil_div(min(n, (int)blockIdx.x * 64 + 64), 32);
  for (int t = first; t < last; t++)
    for (int j = 0; j < 32; j++) { int key = t * 32 + j;
      if (q < n && key <= q && key > q - w) for (int d = 0; d < 16; d++) s += k[key * 16 + d]; }
  if (q < n) o[q] = s;
