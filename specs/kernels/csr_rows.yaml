# verify: ok
# sim: ok
spec: 1
about: A warp for each row of a sparse matrix scales that row's entries.
params:
  rows: {min: 1, max: 1 << 20}
  nnz:  {min: 1, max: 1 << 28}
buffers:
  row_ptr: {type: int, size: rows + 1, init: random, values: {min: 0, max: nnz, sorted: true}}
  vals:    {type: float, size: nnz, write: at_most_once}
  y:       {type: float, size: rows, write: once}
launch:
  grid: ceil_div(rows, 4)
  block: 128
kernel: |
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  int row = thread >> 5, lane = thread & 31;
  if (row < rows) {
    for (int j = row_ptr[row] + lane; j < row_ptr[row + 1]; j += 32) vals[j] = 2.0f;
    if (lane == 31) y[row] = 0.0f;
  }
cases:
  - {rows: 9, nnz: 500}
