# verify: ok
# sim: ok
spec: 1
about: The test for opting in to more than 48 KiB counts static shared memory.
params:
  length: {min: 0, max: 32768}
  fixed_bytes: 322
host: |
  size_t dynamic = ceil_div(length + 1, 4) * (16 + 4 * sizeof(half));
launch:
  grid: 32
  block: 256
  shared_bytes: dynamic
  static_shared_bytes: fixed_bytes
  shared_opt_in: dynamic + fixed_bytes >= 48 * 1024
cases:
  - {length: 4096}
  - {length: 8136}
  - {length: 8192}
