// Launchers as people write them. Each takes the buffers x and y and the param n.
#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cuda_runtime.h>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ops {
__global__ void plain(const float *x, float *y, int n) {}
template <typename T, int kItems = 1> __global__ void tiled(const T *x, T *y, int n, int pad = 7) {}
__global__ void twice(float *y, int n) {}
__global__ void twice(float *y, float by) {}
template <int kWords> __global__ void __launch_bounds__(64) staged(float *y) {
  __shared__ float tile[kWords];
  tile[0] = 0;
}
} // namespace ops
using namespace ops;

inline int div_up(int a, int b) { return (a + b - 1) / b; }
inline void check(cudaError_t code, const char *file, int line) {
  if (code != cudaSuccess) {
    std::cerr << file << ":" << line << cudaGetErrorString(code) << std::endl;
    throw std::runtime_error("failed");
  }
}
#define CHECK(call) check(call, __FILE__, __LINE__)
[[noreturn]] void die(const char *why, ...);
int count_devices();
cudaStream_t current_stream();

void shapes(const float *x, float *y, int n, cudaStream_t stream = 0) {
  dim3 block(32, 4), grid{unsigned(div_up(n, block.x))};
  grid.y = std::min(n, 3);
  ops::plain<<<grid, block, n > 40 ? n >> 1 : 0, stream>>>(x + n / 2, y, n);
  CHECK(cudaGetLastError());
}

void deduces(const float *x, float *y, int n) {
  if (n == 0) return;
  if (n < 10) tiled<<<1, n>>>(x, y, n);
  else if (n < 20) twice<<<1, n>>>(y, 0.5f);
  else tiled<float, 2 * 2><<<2, n>>>(nullptr, y, n, 1);
}

void falls_through(float *y, int n) {
  int threads = 1;
  switch (n) {
  case 1: threads += 1; [[fallthrough]];
  default: threads += 10;
  case 2:
  case 3: { threads += 100; break; }
  case 4: return;
  }
  twice<<<1, threads>>>(y, n);
}

#define BOOL_SWITCH(condition, NAME, ...) \
  [&] { if (condition) { constexpr bool NAME = true; return __VA_ARGS__(); } \
        else { constexpr bool NAME = false; return __VA_ARGS__(); } }()
void by_lambda(const float *x, float *y, int n) {
  int threads = 32;
  const int &seen = threads;
  auto early = [=] { return (threads + seen) / 2; };
  threads = 64;
  BOOL_SWITCH(n % 2 == 0, kEven, [&] { tiled<float, kEven ? 2 : 1><<<early(), threads>>>(x, y, n); });
}

struct Shape {
  dim3 grid, block;
  size_t bytes = 16;
  Shape(const dim3 &blocks, const dim3 &threads) : grid(blocks), block{threads} {}
  Shape(int all) : grid(all), block(all), bytes(0) { bytes += all; }
  unsigned threads() const { return block.x * block.y; }
};
template <typename Kernel, typename... Args> void start(Kernel kernel, const Shape &shape, Args &&...args) {
  kernel<<<shape.grid, shape.threads(), shape.bytes>>>(std::forward<Args>(args)...);
}
void wrapped(const float *x, float *y, int n) {
  auto kernel = &tiled<float, 1>;
  if (n > 50) kernel = tiled<float, 8>;
  const Shape shape = n % 2 ? Shape(n) : Shape{dim3(2), dim3(8, 4)};
  start(kernel, shape, x, y, n, 3);
}

template <typename T> struct Traits { static constexpr int kItems = 16 / sizeof(T); using Index = int; };
template <> struct Traits<double> { static constexpr int kItems = 3; };
struct Sizes { int n; int spare[2] = {5, 6}; };
struct Params : Sizes { const float *x; float *y; };
template <typename T> void with_struct(const Params &params) {
  Params own = params;
  own.y += own.n;
  Sizes sizes{own.n + 1};
  const typename Traits<T>::Index blocks = (Traits<double>::kItems + sizes.spare[1]);
  tiled<T, Traits<T>::kItems><<<blocks, sizes.n>>>(own.x, own.y, params.n);
}
struct Tensor { void *data; int64_t extents[2]; };
void with_tensor(const Tensor *out, const int *threads) { twice<<<out->extents[1], threads[1]>>>((float *)out->data, 1); }

void optional(const float *x, float *y, int n) {
  const float *from;
  if (x) from = x + 1; else from = y;
  plain<<<1, from == y ? 1 : 2>>>(from, y, n);
}

void opts_in(float *y, int n) {
  if (n > 60) CHECK(cudaFuncSetAttribute(staged<4>, cudaFuncAttributeMaxDynamicSharedMemorySize, 70 * 1024));
  cudaFuncSetAttribute(staged<8>, cudaFuncAttributeMaxDynamicSharedMemorySize, 99 * 1024);
  staged<4><<<1, 32, n * 1024>>>(y);
}

void each_its_own(float *y, int n) {
  if (n <= 64) staged<8192><<<1, n>>>(y);
  else if (n == 65) staged<12288><<<1, n>>>(y);
  else twice<<<1, n>>>(y, n);
}

cudaError_t rejects(float *y, int n) {
  assert(n != 1 && "one is too few");
  if (n == 2) die("%d", n);
  if (n == 3) throw std::invalid_argument("three");
  if (n == 4) return cudaErrorInvalidValue;
  twice<<<n * 30000000, 1>>>(y, n);
  return cudaGetLastError();
}

void in_passes(const float *x, float *y, int n) {
  plain<<<1, 1>>>(x, y, n);
  if (n > 5) twice<<<2, 2>>>(y, n);
}

void in_chunks(float *y, int n) {
  for (int first = 0; first < n; first += 8) twice<<<1, 8>>>(y + first, n - first);
}

void partly_unread(float *y, int n, const std::vector<int> &unused) {
  auto stream = current_stream();
  const int devices = count_devices();
  if (n > 9) for (int item : unused) n += item;
  twice<<<n > 5 ? 2 : 1, 32, 0, stream>>>(y, n);
}

void asks(float *y, int n) {
  const int devices = count_devices();
  int device, sms;
  cudaDeviceProp properties;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device);
  cudaGetDeviceProperties(&properties, device);
  twice<<<sms * devices, properties.major>>>(y, n);
}

int adjusted(int &n);
void may_change(float *y, int n) {
  int ignored = adjusted(n);
  twice<<<1, 1>>>(y, n);
}

struct Counter {
  int count;
  bool operator<(const Counter &other) const { return count < other.count; }
  int next() { count++; return count_devices(); }
  int after_one() { int ignored = next(); return count; }
};
void in_passing(float *y, int n, cudaStream_t *streams) {
  float *const same = y;
  cudaError_t code = cudaGetLastError();
  printf("%d %d %d %s", static_cast<int>(n), (int)(n), div_up(n, 2), cudaGetErrorString(code));
  if (n == 1) twice<<<1, 1, 0, streams[n++]>>>(y, n);
  if (n == 2) printf("%d", adjusted(n));
  if (n == 3) std::cout << (n >>= 1);
  if (n == 4) puts(cudaGetErrorString(rejects(same, 9)));
  if (n == 5) n = Counter{n}.after_one();
  const Counter five{5}, given{n};
  if (five < given) { static const int first = n; n = first; }
  twice<<<1, 1, 0, streams[n % 2]>>>(y, n);
}

void on_stream(float *y, int n, cudaStream_t stream) { twice<<<stream ? 1 : 2, 1>>>(y, n); }
void idle(int n) {}

typedef void (*Callback)(int);
#define UNROLLED _Pragma("unroll")

struct Configured {
  cudaLaunchAttribute attribute;
  cudaLaunchConfig_t config = {};
  Configured(int n) {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 0;
    config.blockDim = n;
    config.attrs = &attribute;
    config.numAttrs = 1;
  }
};

void by_configuration(const float *x, float *y, int n) {
  if (n > 50) {
    auto kept = Configured(n);
    kept.attribute.val.programmaticStreamSerializationAllowed = 1;
    CHECK(cudaLaunchKernelEx(&kept.config, plain, x, y, n));
    return;
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(12, 2);
  config.blockDim = 64;
  config.dynamicSmemBytes = n;
  cudaLaunchAttribute attributes[2];
  int count = 0;
  if (n % 2) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = n;
  }
  if (n > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {unsigned(n), 1, 1};
  }
  config.attrs = attributes;
  config.numAttrs = count + (n == 3);
  cudaLaunchKernelEx(&config, &tiled<float, 2>, x, y, n, 5);
}

struct alignas(8) Block { short scale[2]; char bits[12]; };
struct Padded { char tag; int value; };
template <int kItems> using Items = std::integral_constant<int, kItems>;

template <typename T> constexpr int kLanes = 16 / sizeof(T);
template <typename T> constexpr int kSpecial = 1;
template <> constexpr int kSpecial<float> = 2;

void by_constants(const float *x, float *y, int n) {
  auto launch = [&](auto items) { tiled<float, items><<<decltype(items)::value, items * 32>>>(x, y, n); };
  if (n < 5) launch(Items<kLanes<short>>{});
  else launch(Items<kSpecial<float>>{});
}

void by_types(const float *x, float *y, int n, const std::string &mode) {
  const Block sizes[] = {{{1, 2}}, {{3, 4}}};
  int threads = 0;
  UNROLLED for (int at = 0; at < 2; at++) threads += Items<8>::value;
  if (mode == "padded") threads = sizeof(Padded);
  if (mode != "idle") plain<<<sizes[1].scale[0], threads, std::gcd(n, 8) + 100 * std::gcd(n, 18)>>>(
        (const float *)((const Block *)x + 2), y, sizeof(Block));
}

void by_addresses(const float *x, float *y, int n) {
  unsigned count = 0;
  void *arguments[] = {(void *)&x, &y, &count};
  count = n + 1;
  if (n < 10) {
    CHECK(cudaLaunchKernel((void *)plain, dim3(n, 2), 32, arguments, 4 * n, 0));
  } else if (n == 10) {
    cudaLaunchCooperativeKernel((const void *)plain, 1, 32, arguments);
  } else if (n == 11) {
    const long wide = n;
    void *mistyped[] = {&x, &y, (void *)&wide};
    cudaLaunchKernel((void *)plain, 1, 32, mistyped, 0, 0);
  } else {
    const int changed = change(arguments);
    cudaLaunchKernel((void *)plain, 1, 32, arguments, 0, 0);
  }
}

void by_setting(float *y, int n) {
  const bool is_exact = setting("EXACT");
  const int threads = is_exact ? 32 : 64;
  const dim3 block(threads);
  twice<<<1, block>>>(y, n);
}

void by_occupancy(const float *x, float *y, int n) {
  int resident;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, plain, 32, 0));
  plain<<<2 * resident, 32>>>(x, y, n);
}
