spec: 1
about: A pipeline's stage starts at -1 and is stepped before it is used, and a lap is counted beside it.
params:
  laps:   {min: 1, max: 1 << 12}
  stages: {min: 1, max: 8}
buffers:
  y: {type: int, size: [laps, stages], write: once}
launch: {grid: 1, block: 1}
kernel: |
  int stage = -1, lap = 0;
  for (int k = 0; k < laps * stages; k++) {
    bool wraps = stage + 1 >= stages;
    stage = wraps ? 0 : stage + 1;
    lap += wraps;
    y[lap * stages + stage] = k;
  }
