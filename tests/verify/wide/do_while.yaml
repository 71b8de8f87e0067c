spec: 1
about: The test comes after the body.
params: {n: {min: 1, max: 1 << 24}, step: {min: 1, max: 4096}}
buffers:
  x: {type: float, size: n, init: random}
  y: {type: float, size: n, write: once}
launch: {grid: 1, block: 32}
kernel: |
  int at = 0;
  do { team_copy(y + at, x + at, min(step, n - at)); at += step; } while (at < n);
