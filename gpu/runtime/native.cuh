// What a user's kernel would have had from the standard headers, which NVRTC lacks.

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t, uint;
typedef long int64_t, intptr_t, ssize_t;
typedef unsigned long uint64_t, uintptr_t;

#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295u
#define INT64_MAX 9223372036854775807l
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ul
#define SIZE_MAX UINT64_MAX
#define INT_MAX INT32_MAX
#define INT_MIN INT32_MIN
#define UINT_MAX UINT32_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fffffff)
#endif

namespace std {
using ::abs, ::ceil, ::exp, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::log, ::sqrt;
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::intptr_t, ::ptrdiff_t;
using ::size_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;

template <class T> constexpr T min(T a, T b) {
    return b < a ? b : a;
}

template <class T> constexpr T max(T a, T b) {
    return a < b ? b : a;
}

template <class T> constexpr T clamp(T value, T low, T high) {
    return min(max(value, low), high);
}
} // namespace std

namespace cuda {
namespace std = ::std;
}
