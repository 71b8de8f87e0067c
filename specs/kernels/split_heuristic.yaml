# verify: ok
# sim: ok
spec: 1
about: The host picks the fewest splits that fill the device; each split takes an even share.
params:
  tiles: {min: 1, max: 256}
  k_blocks: {min: 1, max: 4096}
host: |
  int splits = 1;
  while (splits < 32 && tiles * splits < 132 && k_blocks / (splits + 1) >= 4) splits++;
buffers:
  work: {type: int, size: [tiles, k_blocks], write: once}
launch: {grid: [tiles, splits], block: 32}
kernel: |
  int base = k_blocks / splits, extra = k_blocks - base * splits, s = blockIdx.y;
  int first = s * base + (s < extra ? s : extra), count = base + (s < extra);
  int k = first;
  do {
    if (threadIdx.x == 0) work[blockIdx.x * k_blocks + k] = s;
  } while (++k < first + count);
cases:
  - {tiles: 7, k_blocks: 50}
