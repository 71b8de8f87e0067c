# verify: ok
# sim: ok
spec: 1
about: The launch block is given beside the compute threads, and agrees with them.
params:
  cx: {in: [128, 256, 384]}
launch:
  grid: 132
  compute: cx
  pad: {axis: x, threads: 128}
  block: cx + 128
cases:
  - {cx: 256}
