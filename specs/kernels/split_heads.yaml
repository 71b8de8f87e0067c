# verify: ok
# sim: ok
spec: 1
about: Attention's permute from (B, T, 3, NH, d) to three tensors of (B, NH, T, d).
params:
  B:  {min: 1, max: 16}
  T:  {min: 1, max: 2048}
  NH: {min: 1, max: 32}
  d:  {min: 1, max: 128}
buffers:
  inp: {type: float, size: B * T * 3 * NH * d, init: random, read: once}
  q:   {type: float, size: B * NH * T * d, write: once}
  k:   {type: float, size: B * NH * T * d, write: once}
  v:   {type: float, size: B * NH * T * d, write: once}
launch:
  grid: ceil_div(B * NH * T * d, 256)
  block: 256
kernel: |
  int idx = blockIdx.x * blockDim.x + threadIdx.x;
  if (idx < B * NH * T * d) {
    int b = idx / (NH * T * d);
    int rest = idx % (NH * T * d);
    int nh = rest / (T * d);
    rest = rest % (T * d);
    int t = rest / d;
    int d_ = rest % d;
    int inp_idx = (b * T * 3 * NH * d) + (t * 3 * NH * d) + (nh * d) + d_;
    q[idx] = inp[inp_idx];
    k[idx] = inp[inp_idx + NH * d];
    v[idx] = inp[inp_idx + 2 * (NH * d)];
  }
cases:
  - {B: 2, T: 5, NH: 3, d: 8}
