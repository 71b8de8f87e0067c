# verify: roles or registers
# sim: roles or registers
spec: 1
about: Padding the fastest axis mixes both roles in every other warp.
buffers:
  out: {type: int, size: 256, write: once, expect: i}
launch:
  grid: 1
  compute: [32, 4, 2]
  pad: {axis: x, threads: 128}
  registers: 168
kernel:
  loader: {threads: padding, registers: 40, code: "return;"}
  math:
    threads: compute
    registers: 232
    code: out[teamIdx] = teamIdx;
