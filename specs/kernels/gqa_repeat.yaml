# verify: ok
# sim: ok
spec: 1
about: Key heads are repeated for the query heads of their group, with symbolic strides.
params:
  B: {min: 1, max: 16}
  S: {min: 1, max: 4096}
  Hkv: {min: 1, max: 16}
  rep: {min: 1, max: 8}
  D: {min: 8, max: 128, multiple_of: 8}
buffers:
  k:   {type: half, size: [B, S, Hkv, D], init: random, read: all}
  out: {type: half, size: [B, Hkv * rep, S, D], write: once}
launch:
  grid: ["ceil_div(S, 16)", B * Hkv * rep]
  block: 128
kernel: |
  int H = Hkv * rep;
  int b = blockIdx.y / H, h = blockIdx.y % H;
  int64_t stride_s = Hkv * D, stride_b = S * stride_s;
  int per_row = D / 8;
  for (int e = threadIdx.x; e < 16 * per_row; e += 128) {
    int s = blockIdx.x * 16 + e / per_row, d = e % per_row * 8;
    if (s < S)
      *(int4 *)(out + ((int64_t)blockIdx.y * S + s) * D + d) = *(const int4 *)(k + b * stride_b + s * stride_s + (h / rep) * D + d);
  }
cases:
  - {B: 2, S: 19, Hkv: 2, rep: 3, D: 16}
