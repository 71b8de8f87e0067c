# verify: ok
# sim: ok
spec: 1
about: The square is stored into the output. Reading an element twice in one expression counts once.
host: float scale = 1.0f / sqrtf(64.0f);
buffers:
  x: {type: float, size: 32, init: random, read: once, write: never}
  y: {type: float, size: 32, expect: "scale * x[i] * x[i]"}
launch: {grid: 1, block: 32}
kernel: y[threadIdx.x] = scale * x[threadIdx.x] * x[threadIdx.x];
