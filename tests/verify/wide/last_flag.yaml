spec: 1
about: A flag ends the loop, one turn after it is set.
params: {n: {min: 1, max: 1 << 24}, step: {min: 1, max: 4096}}
buffers:
  x: {type: float, size: n, init: random}
  y: {type: float, size: n, write: once}
launch: {grid: 1, block: 32}
kernel: |
  int at = 0; bool last = false;
  while (!last) { int take = step; if (at + take >= n) { take = n - at; last = true; } team_copy(y + at, x + at, take); at += take; }
