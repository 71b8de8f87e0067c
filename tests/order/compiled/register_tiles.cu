__global__ void register_tiles(const float *a, const float *b, float *c, int m, int n, int k) {
  __shared__ __align__(16) float as[2][16][64], bs[2][16][64];
  int t = threadIdx.x, tx = t % 16, ty = t / 16;
  int top = blockIdx.y * 64, left = blockIdx.x * 64;
  float sum[4][4] = {};
  auto load = [&](int stage, int from) {
    float4 v = *reinterpret_cast<const float4 *>(&a[(top + t / 4) * k + from + t % 4 * 4]);
    as[stage][t % 4 * 4][t / 4] = v.x;
    as[stage][t % 4 * 4 + 1][t / 4] = v.y;
    as[stage][t % 4 * 4 + 2][t / 4] = v.z;
    as[stage][t % 4 * 4 + 3][t / 4] = v.w;
    *reinterpret_cast<float4 *>(&bs[stage][ty][tx * 4]) =
        *reinterpret_cast<const float4 *>(&b[(from + ty) * n + left + tx * 4]);
  };
  load(0, 0);
  __syncthreads();
  int stage = 0;
  for (int from = 0; from < k; from += 16) {
    if (from + 16 < k) load(stage ^ 1, from + 16);
#pragma unroll
    for (int j = 0; j < 16; j++)
#pragma unroll
      for (int row = 0; row < 4; row++)
#pragma unroll
        for (int col = 0; col < 4; col++)
          sum[row][col] += as[stage][j][ty * 4 + row] * bs[stage][j][tx * 4 + col];
    if (!SLIP || from + 32 < k) __syncthreads();
    stage ^= 1;
  }
  for (int row = 0; row < 4; row++)
    for (int col = 0; col < 4; col++) c[(top + ty * 4 + row) * n + left + tx * 4 + col] = sum[row][col];
}
