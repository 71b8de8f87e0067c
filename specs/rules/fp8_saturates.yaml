# verify: ok
# sim: ok
spec: 1
about: Conversion to e4m3 saturates at 448, and to e5m2 at 57344.
buffers:
  a: {type: fp8_e4m3, size: 32, write: once}
  b: {type: fp8_e5m2, size: 32, write: once}
  y: {type: float, size: 32, write: once, expect: "448.0f + 57344.0f"}
launch: {grid: 1, block: 32}
kernel: |
  a[threadIdx.x] = 500.0f + threadIdx.x;
  b[threadIdx.x] = 70000.0f + threadIdx.x;
  y[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
