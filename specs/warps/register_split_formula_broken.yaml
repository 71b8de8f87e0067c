# verify: registers
# sim: registers
spec: 1
about: The registers that the padded warp group gives up are shared among the padded total, less 256 by mistake.
params:
  cx: {in: [384, 512, 640]}
host: |
  int threads = cx + 128;
  int at_launch = 8 * (16384 / ceil_div(threads / 32, 4) / 256);
  int sharers = threads - 256;
  int raised = (at_launch + (at_launch - 32) * 128 / sharers) / 8 * 8;
buffers:
  out: {type: int, size: cx, write: once, expect: i}
launch:
  grid: 1
  compute: cx
  pad: {axis: x, threads: 128}
  registers: at_launch
kernel:
  loader: {threads: padding, registers: 32, code: "return;"}
  math:
    threads: compute
    registers: raised
    code: out[teamIdx] = teamIdx;
cases:
  - {cx: 384}
  - {cx: 640}
