spec: 1
about: Eight ranks of 64 full blocks are more than one device holds at once.
params:
  part: 5000
ranks: 8
buffers:
  x:    {type: int, size: [64, part], init: random}
  y:    {type: int, size: [64, part], write: once, expect: {collective: sendrecv, of: x, distance: 3}}
  sent: {type: semaphore, size: 64}
launch: {grid: 64, block: 1024}
kernel: |
  team_copy(peer(y, (rankIdx + 3) % 8) + groupIdx * part, x + groupIdx * part, part);
  __syncthreads();
  if (teamIdx == 1) sem_post(peer(sent, (rankIdx + 3) % 8) + groupIdx);
  if (teamIdx == 0) sem_wait(sent + groupIdx);
