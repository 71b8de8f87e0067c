# verify: coverage
# sim: coverage
spec: 1
about: Each block's share of a count comes from a division that rounds down. The GPU's size is a param.
params:
  n:   {type: int64_t, min: 1024, max: (1 << 30) - 1}
  sms: {in: [108, 132]}
host: |
  int64_t share = round_up(n / (4 * sms), 128);
  int64_t blocks = min(4 * sms, ceil_div(n, 128));
buffers:
  flags: {type: int, size: n, init: "i % 3 == 0", read: once}
  count: {type: int, size: 1, init: 0, expect: "sum(k, 0, n, flags[k])"}
launch: {grid: blocks, block: 32}
kernel: |
  int64_t lo = (int64_t)blockIdx.x * share;
  int64_t hi = min(lo + share, n);
  for (int64_t at = lo + threadIdx.x; at < hi; at += 32)
    if (flags[at] != 0) atomicAdd(&count[0], 1);
cases:
  - {n: 4096, sms: 132}
  - {n: 67700, sms: 132}
