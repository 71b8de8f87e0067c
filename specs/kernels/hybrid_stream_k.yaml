# verify: ok
# sim: ok
spec: 1
about: The first blocks share the iterations of the odd tiles; the others take a tile each.
params:
  tiles: {min: 1, max: 4096}
  iters: {min: 1, max: 512}
  sms:   {min: 1, max: 132}
host: |
  int sk_tiles = tiles % sms;
  if (tiles - sk_tiles > sms) sk_tiles += sms;
  int sk_iters = sk_tiles * iters;
  int per_block = (sk_iters + sms - 1) / sms;
buffers:
  work: {type: int, size: [tiles, iters], write: once}
launch: {grid: sms + tiles - sk_tiles, block: 1}
kernel: |
  int b = blockIdx.x;
  if (b < sms) {
    int end = min((b + 1) * per_block, sk_iters);
    for (int it = b * per_block; it < end; it++) work[it] = b;
  } else {
    int tile = sk_tiles + b - sms;
    for (int k = 0; k < iters; k++) work[tile * iters + k] = b;
  }
cases:
  - {tiles: 11, iters: 5, sms: 4}
