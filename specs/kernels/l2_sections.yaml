# verify: ok
# sim: ok
spec: 1
about: Heads are scheduled in sections that fit the cache, and the last section is short.
params:
  heads:   {min: 1, max: 1024}
  blocks:  {min: 1, max: 1024}
  swizzle: {min: 1, max: 64}
buffers:
  done: {type: int, size: [heads, blocks], write: once}
launch: {grid: heads * blocks, block: 1}
kernel: |
  int tile = blockIdx.x;
  int section = tile / (swizzle * blocks), within = tile % (swizzle * blocks);
  int full = heads / swizzle, rest = heads % swizzle;
  int block, residual;
  if (section < full) {
    block = within / swizzle;
    residual = within % swizzle;
  } else {
    block = within / max(rest, 1);
    residual = within % max(rest, 1);
  }
  done[(section * swizzle + residual) * blocks + (blocks - 1 - block)] = 1;
cases:
  - {heads: 11, blocks: 5, swizzle: 4}
