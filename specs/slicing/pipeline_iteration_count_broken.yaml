# verify: coverage or overflow
# sim: coverage or overflow
spec: 1
about: The number of pipeline iterations is kept in 16 bits.
params:
  total: {type: uint32_t, min: 16, max: 1GiB, multiple_of: 16}
  unit:  {type: uint32_t, min: 16, max: 1MiB, multiple_of: 16}
host: |
  uint16_t iterations = ceil_div(total, unit);
buffers:
  src: {type: uint8_t, size: total, init: random}
  dst: {type: uint8_t, size: total, write: once}
launch: {grid: 1, block: 32}
kernel: |
  for (uint32_t k = 0; k < iterations; ++k)
    team_copy(dst + k * unit, src + k * unit, min(unit, total - k * unit));
cases:
  - {total: 4096, unit: 48}
  - {total: 1048592, unit: 16}
