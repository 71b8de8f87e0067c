// Kernels that only nvcc can read, with launchers in the subset.
#include <cstdint>
#include <cuda_runtime.h>
#include <type_traits>

namespace demo {

enum class Mode { Add, Negate };
struct Extent { int n; uint3 steps; };
struct Params : Extent {
  const int *x;
  int *y;
  short offsets[2] = {1, 2};
};

__device__ int twice(int value) { return 2 * value; }

template <Mode kMode, typename Factor, int (*op)(int), int kUnused = 0>
__global__ void apply(const Params params, const int *bias) {
  const auto at = [&] { return int(blockIdx.x * blockDim.x + threadIdx.x); }();
  if (at >= params.n) return;
  const int value = op(params.x[at]) * Factor::value + params.offsets[1] + params.steps.z + (bias ? *bias : 0);
  params.y[at] = kMode == Mode::Add ? value : -value;
}

template <typename T> __global__ void fill(T *y, T value) { y[threadIdx.x] = value; }
__global__ void fill(int *y) { y[threadIdx.x] = 0; }

template <int kFactor>
void launch(const int *x, int *y, int n, cudaStream_t stream) {
  using Factor = std::integral_constant<int, kFactor>;
  Params params;
  params.x = x + 1;
  params.y = y;
  params.n = n;
  params.steps = make_uint3(0, 0, 5);
  if (n == 1)
    fill<<<1, n>>>(y, -7);
  else
    apply<Mode::Negate, Factor, twice><<<(n + 31) / 32, 32, 0, stream>>>(params, 0);
}

} // namespace demo
