# verify: coverage
# sim: coverage
spec: 1
about: Compute threads stride over a row by the padded block size, and skip what the padded threads would have taken.
params:
  n:  {min: 1, max: 1 << 20}
  cx: {in: [128, 256]}
buffers:
  x: {type: bf16, size: n, init: random}
  y: {type: bf16, size: n, write: once, expect: "x[i] * x[i]"}
launch:
  grid: 1
  compute: cx
  pad: {axis: x, threads: 128}
kernel:
  math:
    threads: compute
    code: |
      for (int at = threadIdx.x; at < n; at += blockDim.x) y[at] = x[at] * x[at];
cases:
  - {n: 1000, cx: 128}
