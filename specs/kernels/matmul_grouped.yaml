# verify: ok
# sim: ok
spec: 1
about: A matmul's output tiles in grouped order, as Triton's tutorial walks them.
params:
  M:       {min: 1, max: 16384}
  N:       {min: 1, max: 16384}
  GROUP_M: {min: 1, max: 16}
  BLOCK_M: {in: [64, 128]}
  BLOCK_N: {in: [32, 64, 128]}
buffers:
  c: {type: half, size: [M, N], write: once}
launch:
  grid: ceil_div(M, BLOCK_M) * ceil_div(N, BLOCK_N)
  block: 128
kernel: |
  int pid = blockIdx.x;
  int num_pid_m = (M + BLOCK_M - 1) / BLOCK_M;
  int num_pid_n = (N + BLOCK_N - 1) / BLOCK_N;
  int num_pid_in_group = GROUP_M * num_pid_n;
  int group_id = pid / num_pid_in_group;
  int first_pid_m = group_id * GROUP_M;
  int group_size_m = min(num_pid_m - first_pid_m, GROUP_M);
  int pid_m = first_pid_m + (pid % group_size_m);
  int pid_n = (pid % num_pid_in_group) / group_size_m;
  for (int e = threadIdx.x; e < BLOCK_M * BLOCK_N; e += blockDim.x) {
    int row = pid_m * BLOCK_M + e / BLOCK_N;
    int col = pid_n * BLOCK_N + e % BLOCK_N;
    if (row < M && col < N) c[row * N + col] = 0.0f;
  }
cases:
  - {M: 200, N: 70, GROUP_M: 3, BLOCK_M: 64, BLOCK_N: 32}
