# verify: ok
# sim: ok
spec: 1
about: A preferred cluster that is a multiple of the regular one, with TVM's flags.
launch:
  tvm:
    tags: [blockIdx.x, tirx.use_programtic_dependent_launch, clusterCtaIdx.x, preferredClusterCtaIdx.x, threadIdx.y]
    args: [12, 2, 4, 64]
