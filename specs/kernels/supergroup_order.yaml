# verify: ok
# sim: ok
spec: 1
about: Tiles go down supergroups of 12 rows, and the rows left over come last.
params:
  R: {min: 1, max: 2048}
  C: {min: 1, max: 2048}
buffers:
  done: {type: int, size: [R, C], write: once}
launch: {grid: 132, block: 1}
kernel: |
  const int SUPER = 12;
  int super_rows = (R / SUPER) * SUPER, final_rows = R - super_rows, super_repeat = SUPER * C;
  for (int iter = 0;; iter++) {
    int task = iter * gridDim.x + blockIdx.x, row, col;
    if (task < super_rows * C) {
      row = SUPER * (task / super_repeat) + task % SUPER;
      col = (task % super_repeat) / SUPER;
    } else if (task < R * C) {
      int id = task - super_rows * C;
      row = super_rows + id % final_rows;
      col = id / final_rows;
    } else {
      break;
    }
    done[row * C + col] = 1;
  }
cases:
  - {R: 29, C: 7}
