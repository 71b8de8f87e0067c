spec: 1
about: Arithmetic and conversions on float operands of random bits, NaNs and subnormals among them.
params:
  n: 65536
buffers:
  bits:  {type: uint32_t, size: [n, 3], init: random}
  same:  {type: float, size: [n, 8], write: once}
  halves: {type: half, size: n, write: once}
  brains: {type: bf16, size: n, write: once}
  e4m3:  {type: fp8_e4m3, size: n, write: once}
  e5m2:  {type: fp8_e5m2, size: n, write: once}
  floats: {type: float, size: [n, 8], write: once}
  whole: {type: int64_t, size: [n, 7], write: once}
launch: {grid: n / 128, block: 128}
kernel: |
  int at = blockIdx.x * 128 + threadIdx.x;
  const float *in = (const float *)bits + 3 * at;
  float a = in[0], b = in[1], c = in[2];
  float *out = same + 8 * at;
  out[0] = a + b;
  out[1] = a - b;
  out[2] = a * b + c;
  out[3] = a / b;
  out[4] = -a;
  out[5] = a < b ? a : c;
  out[6] = (float)(int64_t)(bits[3 * at] * 0x9e3779b97f4a7c15ull);
  out[7] = (float)(int)(short)bits[3 * at];
  halves[at] = (half)a;
  brains[at] = (bf16)a;
  e4m3[at] = a;
  e5m2[at] = a;
  float *f = floats + 8 * at;
  f[0] = fmaf(a, b, c);
  f[1] = fminf(a, b);
  f[2] = fmaxf(a, b);
  f[3] = sqrtf(fabsf(a));
  f[4] = e4m3[at] + e5m2[at];
  f[5] = expf(a);
  f[6] = logf(a);
  f[7] = rsqrtf(a);
  int64_t *w = whole + 7 * at;
  w[0] = (int)a;
  w[1] = (uint32_t)a;
  w[2] = (int64_t)a;
  w[3] = (uint64_t)a;
  w[4] = (short)a;
  w[5] = (uint8_t)a;
  w[6] = (a == b) + 2 * (a != c) + 4 * (b >= c);
