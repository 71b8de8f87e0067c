# verify: limits
# sim: limits
spec: 1
about: The launch has the kernel's required number of threads, in another shape.
launch:
  grid: 4
  block: [64, 2]
  required_block: 128
