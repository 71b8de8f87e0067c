# verify: ok
# sim: ok
spec: 1
about: A backward pass walks a row's chunks from the last, moving its pointers as it goes.
params:
  batch:  {min: 1, max: 256}
  seqlen: {min: 1, max: 1 << 20}
buffers:
  dout: {type: float, size: [batch, seqlen], init: random, read: once}
  dx:   {type: float, size: [batch, seqlen], write: once, expect: "dout[i]"}
launch: {grid: batch, block: 64}
kernel: |
  constexpr int kItems = 4, kChunk = 64 * kItems;
  const int n_chunks = (seqlen + kChunk - 1) / kChunk;
  const float *from = dout + blockIdx.x * seqlen + (n_chunks - 1) * kChunk;
  float *to = dx + blockIdx.x * seqlen + (n_chunks - 1) * kChunk;
  for (int chunk = n_chunks - 1; chunk >= 0; --chunk) {
    int valid = seqlen - chunk * kChunk;
    for (int i = 0; i < kItems; ++i) {
      int at = threadIdx.x * kItems + i;
      if (at < valid) to[at] = from[at];
    }
    from -= kChunk;
    to -= kChunk;
  }
cases:
  - {batch: 2, seqlen: 600}
