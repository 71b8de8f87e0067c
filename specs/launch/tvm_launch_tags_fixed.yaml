# verify: ok
# sim: ok
spec: 1
about: A TVM launch whose grid is always a whole number of clusters.
params:
  rows: {min: 0, max: 1 << 20}
  depth: {min: 0, max: 64}
host: |
  int pairs = max(1, ceil_div(rows, 256));
launch:
  tvm:
    tags: [threadIdx.x, blockIdx.x, clusterCtaIdx.x, threadIdx.z, tirx.use_dyn_shared_memory]
    args: [16, 2 * pairs, 2, depth, 1024 * depth]
cases:
  - {rows: 1000, depth: 0}
  - {rows: 0, depth: 4}
