# verify: ok
# sim: ok
spec: 1
about: One role computes a stencil's interior while another copies its border.
params:
  h: {min: 3, max: 8192}
  w: {min: 3, max: 8192}
buffers:
  u: {type: float, size: [h, w], init: random}
  v: {type: float, size: [h, w], write: once}
launch: {grid: h - 1, block: 128}
kernel:
  border:
    blocks: {first: 0, count: 1}
    code: |
      for (int x = threadIdx.x; x < w; x += blockDim.x) {
        v[x] = u[x];
        v[(h - 1) * w + x] = u[(h - 1) * w + x];
      }
      for (int y = 1 + threadIdx.x; y < h - 1; y += blockDim.x) {
        v[y * w] = u[y * w];
        v[y * w + w - 1] = u[y * w + w - 1];
      }
  interior:
    blocks: {first: 1, count: h - 2}
    code: |
      int y = groupIdx + 1;
      for (int x = threadIdx.x + 1; x < w - 1; x += blockDim.x) {
        int at = y * w + x;
        v[at] = 0.25f * (u[at - 1] + u[at + 1] + u[at - w] + u[at + w]);
      }
cases:
  - {h: 6, w: 140}
