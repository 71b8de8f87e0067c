# verify: ok
# sim: ok
spec: 1
about: Six-bit blocks of 256 weights, four for each of 64 threads.
params:
  nb: {min: 1, max: 1 << 20}
buffers:
  ql: {type: uint8_t, size: nb * 128, init: random, read: once}
  qh: {type: uint8_t, size: nb * 64, init: random, read: once}
  yy: {type: float, size: nb * 256, write: once}
launch: {grid: nb, block: 64}
kernel: |
  const int64_t i = blockIdx.x, tid = threadIdx.x;
  const int64_t ip = tid / 32, il = tid - 32 * ip;
  float *y = yy + i * 256 + 128 * ip + il;
  const uint8_t *l = ql + i * 128 + 64 * ip + il;
  const uint8_t h = qh[i * 64 + 32 * ip + il], a = l[0], b = l[32];
  y[0] = (int8_t)((a & 0xF) | (((h >> 0) & 3) << 4)) - 32;
  y[32] = (int8_t)((b & 0xF) | (((h >> 2) & 3) << 4)) - 32;
  y[64] = (int8_t)((a >> 4) | (((h >> 4) & 3) << 4)) - 32;
  y[96] = (int8_t)((b >> 4) | (((h >> 6) & 3) << 4)) - 32;
cases:
  - {nb: 3}
