# verify: ok
# sim: ok
spec: 1
about: The launcher picks the widest instance that divides the size.
source: {file: cuda/copy_packs.cu, launcher: copy_fixed}
params:
  n: {min: 0, max: INT32_MAX}
buffers:
  x: {type: float, size: n, init: random}
  y: {type: float, size: n, write: once, expect: "x[i]"}
cases:
  - {n: 1000}
  - {n: 6}
  - {n: 333}
  - {n: 0}
