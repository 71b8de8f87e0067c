// PyTorch's tensors as a launcher sees them, in its full and in its stable interface. One namespace
// stands for at, c10, torch and all that lie in those. tensors.c makes a Tensor of a buffer.
namespace c10 {

using std::optional;

// These two give way to PyTorch's own classes, where their headers were read.
using Half = half;
using BFloat16 = __nv_bfloat16;

enum class ScalarType : int8_t {
    Byte,
    Char,
    Short,
    Int,
    Long,
    Half,
    Float,
    Double,
    ComplexHalf,
    ComplexFloat,
    ComplexDouble,
    Bool,
    BFloat16 = 15,
    Float8_e5m2 = 23,
    Float8_e4m3fn,
    Float8_e5m2fnuz,
    Float8_e4m3fnuz,
    UInt16,
    UInt32,
    UInt64,
    Float8_e8m0fnu = 44,
    Float4_e2m1fn_x2,
    Undefined
};

constexpr ScalarType kByte = ScalarType::Byte, kUInt8 = kByte, kChar = ScalarType::Char,
                     kInt8 = kChar, kShort = ScalarType::Short, kInt16 = kShort,
                     kInt = ScalarType::Int, kInt32 = kInt, kLong = ScalarType::Long,
                     kInt64 = kLong, kHalf = ScalarType::Half, kFloat16 = kHalf,
                     kFloat = ScalarType::Float, kFloat32 = kFloat, kDouble = ScalarType::Double,
                     kFloat64 = kDouble, kBool = ScalarType::Bool, kBFloat16 = ScalarType::BFloat16,
                     kFloat8_e5m2 = ScalarType::Float8_e5m2,
                     kFloat8_e4m3fn = ScalarType::Float8_e4m3fn, kUInt16 = ScalarType::UInt16,
                     kUInt32 = ScalarType::UInt32, kUInt64 = ScalarType::UInt64;

// The type that the macros of dispatch.cuh give a case.
template <ScalarType> struct Scalar;
template <> struct Scalar<kByte> { using type = uint8_t; };
template <> struct Scalar<kChar> { using type = int8_t; };
template <> struct Scalar<kShort> { using type = int16_t; };
template <> struct Scalar<kInt> { using type = int; };
template <> struct Scalar<kLong> { using type = int64_t; };
template <> struct Scalar<kHalf> { using type = Half; };
template <> struct Scalar<kFloat> { using type = float; };
template <> struct Scalar<kDouble> { using type = double; };
template <> struct Scalar<kBool> { using type = bool; };
template <> struct Scalar<kBFloat16> { using type = BFloat16; };

enum class DeviceType : int8_t { CPU, CUDA };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA;

// Every tensor is on the one device.
struct Device {
    bool is_cuda() const {
        return true;
    }
    bool is_cpu() const {
        return false;
    }
    int index() const {
        return 0;
    }
    DeviceType type() const {
        return kCUDA;
    }
    bool operator==(Device) const {
        return true;
    }
    bool operator!=(Device) const {
        return false;
    }
};

struct TensorSizes {
    int64_t items_[6], count_;

    size_t size() const {
        return count_;
    }
    int64_t operator[](int64_t axis) const {
        assert(axis >= 0 && axis < count_);
        return items_[axis];
    }
    int64_t at(int64_t axis) const {
        TORCH_CHECK(axis >= 0 && axis < count_);
        return items_[axis];
    }
    int64_t back() const {
        return at(count_ - 1);
    }
    int64_t wrapped(int64_t axis) const {
        return at(axis < 0 ? axis + count_ : axis);
    }
    bool equals(const TensorSizes &other) const {
        return count_ == other.count_ && items_[0] == other.items_[0] &&
               items_[1] == other.items_[1] && items_[2] == other.items_[2] &&
               items_[3] == other.items_[3] && items_[4] == other.items_[4] &&
               items_[5] == other.items_[5];
    }
    bool operator==(const TensorSizes &other) const {
        return equals(other);
    }
    bool operator!=(const TensorSizes &other) const {
        return !equals(other);
    }
};

struct TensorType {
    ScalarType type_;

    bool is_cuda() const {
        return true;
    }
    ScalarType scalarType() const {
        return type_;
    }
};

ScalarType dispatched_type(ScalarType type) {
    return type;
}
ScalarType dispatched_type(TensorType type) {
    return type.type_;
}

struct Tensor {
    char *data_;
    TensorSizes sizes_, strides_;
    int64_t numel_, element_size_;
    ScalarType type_;
    bool is_contiguous_, is_defined_ = false;

    bool defined() const {
        return is_defined_;
    }
    int64_t dim() const {
        return sizes_.count_;
    }
    int64_t ndimension() const {
        return dim();
    }
    int64_t size(int64_t axis) const {
        return sizes_.wrapped(axis);
    }
    int64_t stride(int64_t axis) const {
        return strides_.wrapped(axis);
    }
    const TensorSizes &sizes() const {
        return sizes_;
    }
    const TensorSizes &strides() const {
        return strides_;
    }
    int64_t numel() const {
        return numel_;
    }
    int64_t element_size() const {
        return element_size_;
    }
    int64_t itemsize() const {
        return element_size_;
    }
    size_t nbytes() const {
        return numel_ * element_size_;
    }
    bool is_contiguous() const {
        return is_contiguous_;
    }
    // The copy that PyTorch would make of any other is no buffer of the spec.
    Tensor contiguous() const {
        if (!is_contiguous_)
            __refuse_copy;
        return *this;
    }

    ScalarType scalar_type() const {
        return type_;
    }
    ScalarType dtype() const {
        return type_;
    }
    TensorType type() const {
        return {type_};
    }
    Device device() const {
        return {};
    }
    bool is_cuda() const {
        return true;
    }
    bool is_cpu() const {
        return false;
    }
    int get_device() const {
        return 0;
    }
    int get_device_index() const {
        return 0;
    }

    template <typename T = void> T *data_ptr() const {
        if constexpr (!std::is_same_v<T, void>)
            TORCH_CHECK(sizeof(T) == element_size_);
        return (T *)data_;
    }
    template <typename T = void> T *mutable_data_ptr() const {
        return data_ptr<T>();
    }
    template <typename T = void> const T *const_data_ptr() const {
        return data_ptr<T>();
    }
    template <typename T> T *data() const {
        return data_ptr<T>();
    }
};

Tensor contiguous(const Tensor &tensor) {
    return tensor.contiguous();
}

struct DeviceGuard {
    DeviceGuard(auto) {
    }
};
using CUDAGuard = DeviceGuard;
using OptionalCUDAGuard = DeviceGuard;
using OptionalDeviceGuard = DeviceGuard;

Device device_of(const Tensor &) {
    return {};
}

cudaStream_t getCurrentCUDAStream(int = 0) {
    return cudaStreamLegacy;
}
cudaDeviceProp *getCurrentDeviceProperties() {
    cudaDeviceProp properties;
    return &properties;
}
int current_device() {
    return 0;
}

void c10_cuda_check_implementation(int status, auto, auto, auto, auto) {
    TORCH_CHECK(!status);
}

} // namespace c10

void torch_c10_cuda_check_msg(int status, auto, auto, auto, auto, auto) {
    TORCH_CHECK(!status);
}
