# verify: ok
# sim: ok
spec: 1
about: The last round of a ring cuts what remains into smaller, aligned chunks.
params:
  count:  {type: int64_t, min: 1, max: 1 << 30}
  nranks: {min: 2, max: 16}
  chunk:  {type: int64_t, min: 4, max: 1 << 18, multiple_of: 4}
buffers:
  src: {type: float, size: count, init: random}
  dst: {type: float, size: count, write: once, expect: "src[i]"}
launch: {grid: 1, block: 128}
kernel: |
  const int64_t loop_count = nranks * chunk;
  for (int64_t elem = 0; elem < count; elem += loop_count) {
    int64_t rem = count - elem, size = chunk;
    if (rem < loop_count) size = round_up(ceil_div(rem, (int64_t)nranks), (int64_t)4);
    for (int j = nranks - 1; j >= 0; j--) {
      int64_t offset = j * size, nelem = min(size, rem - offset);
      if (nelem > 0) team_copy(dst + elem + offset, src + elem + offset, nelem);
    }
  }
cases:
  - {count: 1003, nranks: 3, chunk: 64}
