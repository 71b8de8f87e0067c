# verify: race or deadlock
# sim: race
spec: 1
about: A math group passes its wait on a phase that was meant for the other group.
source: {file: ping_pong_gemm.cu, compile: true, kernel: "ping_pong_gemm<false>"}
params:
  m: {min: 64, max: 16384, multiple_of: 64}
  n: {min: 16, max: 16384, multiple_of: 16}
  k: {min: 8, max: 16384, multiple_of: 8}
  blocks: {min: 1, max: 132}
buffers:
  a: {type: half, size: [m, k], init: random}
  b: {type: half, size: [n, k], init: random}
  c:
    type: float
    size: [m, n]
    write: once
    expect: sum(j, 0, k, float(a[i / n * k + j]) * float(b[i % n * k + j]))
    tolerance: {abs: 1e-3}
tensor_maps:
  a_map: {buffer: a, size: [k, m], strides: [2 * k], box: [64, 64], swizzle: 128}
  b_map: {buffer: b, size: [k, n], strides: [2 * k], box: [64, 16], swizzle: 128}
launch: {grid: blocks, block: 384}
cases:
  - {m: 128, n: 16, k: 128, blocks: 1}
