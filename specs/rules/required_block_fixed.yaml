# verify: ok
# sim: ok
spec: 1
about: The launch has the kernel's required number of threads, in that shape.
launch:
  grid: 4
  block: 128
  required_block: 128
