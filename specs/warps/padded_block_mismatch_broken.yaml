# verify: padding
# sim: padding
spec: 1
about: The launch block is given beside the compute threads, and has the 128 padded threads in it twice.
params:
  cx: {in: [128, 256, 384]}
launch:
  grid: 132
  compute: cx
  pad: {axis: x, threads: 128}
  block: cx + 256
cases:
  - {cx: 256}
