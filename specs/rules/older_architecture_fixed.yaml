# verify: ok
# sim: ok
spec: 1
about: 100 KiB of shared memory fits sm_80 and sm_90.
target: [sm_80, sm_90]
launch: {grid: 1, block: 256, shared_bytes: 100 * 1024, shared_opt_in: true}
