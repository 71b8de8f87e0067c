// Launchers of a PyTorch extension, whose headers are not read.
#include <torch/extension.h>

template <typename T> __global__ void rows(const T *x, T *y, long stride, long cols) {}

const cudaDeviceProp *cached_properties();

void normalize(const torch::Tensor &x, torch::Tensor &y, std::optional<at::Tensor> bias = {}) {
  TORCH_CHECK(x.is_cuda() && x.device() == y.device() && x.sizes() == y.sizes(), "shapes");
  TORCH_CHECK(y.is_contiguous() && x.scalar_type() != torch::kFloat64);
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  const int threads = bias ? bias->size(0) : 32 * x.dim();
  AT_DISPATCH_FLOATING_TYPES_AND2(at::ScalarType::Half, at::kBFloat16, x.scalar_type(), "rows", [&] {
    rows<scalar_t><<<x.numel() / x.size(-1), threads, 0, at::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(), x.stride(-2), x.sizes()[1]);
  });
}

at::Tensor allocates(at::Tensor x) {
  x = x.contiguous();
  long count = x.size(0);
  auto y = torch::empty({count, 2}, x.options());
  rows<<<cached_properties()->multiProcessorCount, y.size(0)>>>(
      x.data_ptr<float>(), (float *)y.data_ptr(), y.stride(0), count);
  return y;
}
