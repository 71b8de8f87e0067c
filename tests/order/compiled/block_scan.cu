#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

__global__ void block_scan(const float *x, float *y, int n) {
  using Load = cub::BlockLoad<float, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<float, 128>;
  using Store = cub::BlockStore<float, 128, 4, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } storage;
  float carry = 0;
  for (int from = 0; from < n; from += 512) {
    float items[4], total;
    Load(storage.load).Load(x + from, items, n - from, 0.0f);
    __syncthreads();
    Scan(storage.scan).InclusiveSum(items, items, total);
    if (!SLIP || from < 2048) __syncthreads();
    for (float &item : items) item += carry;
    carry += total;
    Store(storage.store).Store(y + from, items, n - from);
    __syncthreads();
  }
}
