spec: 1
about: The first parts take one more, and the offset is carried.
params:
  n: {min: 0, max: 1 << 24}
  parts: {min: 1, max: 1024}
buffers:
  x: {type: int, size: n, init: random}
  y: {type: int, size: n, write: once}
launch: {grid: 1, block: 2}
kernel: |
  int offset = 0;
  for (int part = 0; part < parts; part++) {
    int length = n / parts + (part < n % parts ? 1 : 0);
    team_copy(y + offset, x + offset, length);
    offset += length;
  }
