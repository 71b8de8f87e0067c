# verify: ok
# sim: ok
spec: 1
about: Each channel moves its part of every rank's chunk, stepping round the ring by hand.
params:
  count:    {type: size_t, min: 1, max: 1 << 26}
  nranks:   {min: 2, max: 16}
  rank:     {min: 0, max: 15}
  channels: {min: 1, max: 32}
  chunk:    {type: size_t, min: 128, max: 1 << 19, multiple_of: 128}
assume: ["rank < nranks"]
buffers:
  fifo: {type: float, size: chunk, init: random}
  recv: {type: float, size: [nranks, count], write: once}
launch: {grid: channels, block: 128}
kernel: |
  const size_t loop_size = channels * chunk;
  for (size_t grid_offset = 0; grid_offset < count; grid_offset += loop_size) {
    size_t offset = grid_offset + blockIdx.x * chunk;
    if (offset >= count) break;
    size_t nelem = min(chunk, count - offset);
    int from = rank;
    for (int step = 0; step < nranks; step++) {
      team_copy(recv + from * count + offset, fifo, nelem);
      from = from == 0 ? nranks - 1 : from - 1;
    }
  }
cases:
  - {count: 1000, nranks: 4, rank: 1, channels: 3, chunk: 128}
