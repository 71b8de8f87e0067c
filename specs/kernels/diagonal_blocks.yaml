# verify: ok
# sim: ok
spec: 1
about: A transpose whose blocks are renumbered along diagonals, against partition camping.
params:
  tx: {min: 1, max: 512}
  ty: {min: 1, max: 512}
buffers:
  out: {type: float, size: [tx * 16, ty * 16], write: once}
launch: {grid: [tx, ty], block: [16, 16]}
kernel: |
  int bx, by;
  if (tx == ty) {
    by = blockIdx.x;
    bx = (blockIdx.x + blockIdx.y) % gridDim.x;
  } else {
    int bid = blockIdx.x + gridDim.x * blockIdx.y;
    by = bid % gridDim.y;
    bx = ((bid / gridDim.y) + by) % gridDim.x;
  }
  out[(bx * 16 + threadIdx.y) * (ty * 16) + by * 16 + threadIdx.x] = 0.0f;
cases:
  - {tx: 3, ty: 4}
