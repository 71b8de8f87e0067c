spec: 1
about: Each rank's two blocks meet, and then queue its input to the next rank.
params:
  n: 1001
ranks: 4
buffers:
  x:    {type: float, size: n, init: random}
  mid:  {type: float, size: n, write: once}
  y:    {type: float, size: n, write: once, expect: {collective: sendrecv, of: x, distance: 1}}
  port: {type: queue, size: 1}
  sent: {type: semaphore, size: 1}
launch: {grid: 2, block: 64}
kernel: |
  team_copy(mid + groupIdx * 500, x + groupIdx * 500, 500 + groupIdx);
  blocks_sync(3, 2);
  if (groupIdx == 0 && teamIdx == 0) {
    queue_copy(port, peer(y, (rankIdx + 1) % 4), mid, 4 * n);
    queue_post(port, peer(sent, (rankIdx + 1) % 4));
    queue_flush(port);
    sem_wait(sent);
  }
