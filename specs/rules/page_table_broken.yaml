# verify: overlap
# sim: ok or overlap
spec: 1
about: Tokens are stored through a table of slots that may repeat.
params:
  tokens: {min: 1, max: 4096}
  slots:  {min: 4096, max: 65536}
buffers:
  slot:  {type: int, size: tokens, init: random, values: {min: 0, max: slots - 1}}
  cache: {type: int, size: [slots, 32], write: at_most_once}
launch: {grid: tokens, block: 32}
kernel: cache[slot[blockIdx.x] * 32 + threadIdx.x] = blockIdx.x;
cases:
  - {tokens: 50, slots: 4096}
