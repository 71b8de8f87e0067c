spec: 1
about: An offset is the sum of the padded counts before it.
params: {e: {min: 1, max: 256}, cap: {min: 1, max: 4096}}
buffers:
  cnt: {type: int, size: e, values: {min: 0, max: cap}}
  y: {type: int, size: "e * round_up(cap, 16)"}
launch: {grid: e, block: 64}
kernel: |
  int at = 0;
  for (int j = 0; j < blockIdx.x; j++) at += round_up(cnt[j], 16);
  for (int i = threadIdx.x; i < cnt[blockIdx.x]; i += 64) y[at + i] = 0;
