spec: 1
about: A span of steps is counted down, tile by tile.
params: {tiles: {min: 1, max: 4096}, iters: {min: 1, max: 512}, sms: {min: 1, max: 160}}
buffers:
  w: {type: int, size: [tiles, iters], write: once}
launch: {grid: sms, block: 1}
kernel: |
  int total = tiles * iters, per = total / sms, extra = total % sms, b = blockIdx.x;
  int start = b * per + min(b, extra), remaining = per + (b < extra);
  int tile = start / iters, k0 = start % iters;
  while (remaining > 0) {
    int len = min(remaining, iters - k0);
    for (int k = k0; k < k0 + len; k++) w[tile * iters + k] = 0;
    remaining -= len; tile++; k0 = 0;
  }
