// What launchers use of the standard library, beyond what kernels may.
namespace std {

template <typename T> struct optional {
    T value_;
    bool has_value_ = false;

    bool has_value() const {
        return has_value_;
    }
    explicit operator bool() const {
        return has_value_;
    }
    T &value() {
        TORCH_CHECK(has_value_);
        return value_;
    }
    T &operator*() {
        assert(has_value_);
        return value_;
    }
    T *operator->() {
        assert(has_value_);
        return &value_;
    }
    T value_or(T other) const {
        return has_value_ ? value_ : other;
    }
};

// Literals of the same text have the same address here.
struct string {
    const char *text_;

    const char *c_str() const {
        return text_;
    }
    bool empty() const {
        return text_ == "";
    }
    bool operator==(const char *other) const {
        return text_ == other;
    }
    bool operator!=(const char *other) const {
        return text_ != other;
    }
};
using string_view = string;

// A vector's width is chosen this way. A proof follows the branches, where it would not the loop.
template <typename A, typename B> auto gcd(A first, B second) {
    auto a = first + 0 * second, b = second + 0 * first;
    if (first < 0)
        a = -first;
    if (second < 0)
        b = -second;
    if (b == 1 || b == 2 || b == 4 || b == 8 || b == 16)
        swap(a, b);
    if (a == 1 || a == 2 || a == 4 || a == 8 || a == 16) {
        decltype(a) most = b % 16 == 0 ? 16 : b % 8 == 0 ? 8 : b % 4 == 0 ? 4 : b % 2 == 0 ? 2 : 1;
        return a < most ? a : most;
    }
    while (b) {
        a %= b;
        swap(a, b);
    }
    return a;
}

template <typename T, T N> struct integral_constant { static constexpr T value = N; };
template <bool B> using bool_constant = integral_constant<bool, B>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

} // namespace std
