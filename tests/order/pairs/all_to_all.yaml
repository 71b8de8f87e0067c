# proves: race deadlock uninitialized result
# slip: if (t < gpus) sem_wait(&arrived[t]);
# with: if (t < min(gpus, 6)) sem_wait(&arrived[t]);
# breaks: race
spec: 1
about: Every rank writes to every other, and one thread for each peer posts and waits.
params:
  n:    {min: 1, max: 1 << 20}
  gpus: {min: 2, max: 8}
ranks: gpus
buffers:
  x:       {type: float, size: n, init: random}
  inbox:   {type: float, size: [gpus, n]}
  y:       {type: float, size: [gpus, n], write: once, expect: "peer(x, i / n)[i % n]"}
  arrived: {type: semaphore, size: gpus}
launch: {grid: 1, block: 128}
kernel: |
  int t = threadIdx.x;
  for (int p = 0; p < gpus; p++)
    for (int i = t; i < n; i += 128) peer(inbox, p)[rankIdx * n + i] = x[i];
  __syncthreads();
  if (t < gpus) sem_post(peer(arrived, t) + rankIdx);
  if (t < gpus) sem_wait(&arrived[t]);
  __syncthreads();
  for (int i = t; i < gpus * n; i += 128) y[i] = inbox[i];
