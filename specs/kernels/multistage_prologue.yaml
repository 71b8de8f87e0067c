# verify: ok
# sim: ok
spec: 1
about: A prologue fills all stages but one, and the main loop loads that far ahead.
params:
  tiles:  {min: 1, max: 65536}
  stages: {min: 2, max: 6}
buffers:
  a:    {type: float, size: [tiles, 128], init: random, read: once}
  smem: {type: float, size: [stages, 128], space: shared}
  out:  {type: float, size: [tiles, 128], write: once, expect: "a[i]"}
launch: {grid: 1, block: 128}
kernel: |
  int next = 0, write_stage = 0, read_stage = 0;
  for (; next < stages - 1 && next < tiles; ++next, ++write_stage)
    smem[write_stage * 128 + threadIdx.x] = a[next * 128 + threadIdx.x];
  for (int t = 0; t < tiles; ++t) {
    if (next < tiles) {
      smem[write_stage * 128 + threadIdx.x] = a[next * 128 + threadIdx.x];
      ++next;
      write_stage = (write_stage + 1) % stages;
    }
    out[t * 128 + threadIdx.x] = smem[read_stage * 128 + threadIdx.x];
    read_stage = (read_stage + 1) % stages;
  }
cases:
  - {tiles: 9, stages: 3}
