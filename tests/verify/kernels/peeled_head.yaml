spec: 1
about: Bytes are copied one at a time until the address is aligned.
params: {n: {min: 1, max: 1 << 20}, skip: {min: 0, max: 40}}
buffers:
  y: {type: uint8_t, size: skip + n, write: once, region: i >= skip}
launch: {grid: 1, block: 1}
kernel: |
  int i = skip;
  while (i < skip + n && i % 8 != 0) y[i++] = 0;
  for (; i + 8 <= skip + n; i += 8) *(int64_t *)(y + i) = 0;
  for (; i < skip + n; i++) y[i] = 0;
