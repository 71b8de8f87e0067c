# verify: ok
# sim: ok
spec: 1
about: Padding the slowest axis adds one whole warp group.
buffers:
  out: {type: int, size: 256, write: once, expect: i}
launch:
  grid: 1
  compute: [32, 4, 2]
  pad: {axis: z, threads: 128}
  registers: 168
kernel:
  loader: {threads: padding, registers: 40, code: "return;"}
  math:
    threads: compute
    registers: 232
    code: out[teamIdx] = teamIdx;
