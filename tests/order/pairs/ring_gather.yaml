# proves: race deadlock uninitialized
# slip: if (t == 0) sem_wait(arrived);
# with: if (t == 0 && step < 4) sem_wait(arrived);
# breaks: race
# slow
spec: 1
about: An all-gather round a ring of ranks, each of which passes on what it has just got.
params:
  n:    {min: 1, max: 1 << 20}
  gpus: {min: 2, max: 8}
ranks: gpus
buffers:
  x:       {type: float, size: n, init: random}
  y:       {type: float, size: [gpus, n]}
  arrived: {type: semaphore, size: 1}
launch: {grid: 1, block: 128}
kernel: |
  int t = threadIdx.x, next = (rankIdx + 1) % gpus;
  for (int i = t; i < n; i += 128) y[rankIdx * n + i] = x[i];
  __syncthreads();
  for (int step = 0; step < gpus - 1; step++) {
    int part = (rankIdx + gpus - step) % gpus;
    for (int i = t; i < n; i += 128) peer(y, next)[part * n + i] = y[part * n + i];
    __syncthreads();
    if (t == 0) sem_post(peer(arrived, next));
    if (t == 0) sem_wait(arrived);
    __syncthreads();
  }
