# verify: ok
# sim: ok
spec: 1
about: Workgroup ids are regrouped by die, the first few dies taking one more.
params:
  grid: {min: 1, max: 1 << 20}
  xcds: {min: 1, max: 8}
buffers:
  done: {type: int, size: grid, write: once}
launch: {grid: grid, block: 1}
kernel: |
  int pid = blockIdx.x;
  int pids_per_xcd = (grid + xcds - 1) / xcds;
  int tall = grid % xcds;
  tall = tall == 0 ? xcds : tall;
  int xcd = pid % xcds, local = pid / xcds;
  if (xcd < tall) pid = xcd * pids_per_xcd + local;
  else pid = tall * pids_per_xcd + (xcd - tall) * (pids_per_xcd - 1) + local;
  done[pid] = 1;
cases:
  - {grid: 29, xcds: 8}
