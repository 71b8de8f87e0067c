# verify: overflow
# sim: overflow
spec: 1
about: The block count is a ceiling division whose sum overflows near the top of int.
params:
  n: {min: 1, max: INT32_MAX}
host: |
  int blocks = (n + 1023) / 1024;
prove: ["blocks * 1024 >= n", "(blocks - 1) * 1024 < n"]
launch: {grid: blocks, block: 1024}
cases:
  - {n: 1025}
  - {n: 2147483000}
