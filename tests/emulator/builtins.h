// CUDA's keywords and built-in functions in host C++, pasted after abi.h in front of every kernel.
// It includes no standard header, since parsing one would cost more than compiling the kernel.

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(...) __attribute__((aligned(__VA_ARGS__)))
// CUDA takes alignas after __shared__, where C++ would ignore it.
#define alignas(...) __align__(emu::alignment<__VA_ARGS__>())
// A program's thread-local block is then exactly its shared memory, which the driver can spoil.
#define __shared__ thread_local

typedef decltype(sizeof 0) size_t;
extern "C" void *memcpy(void *, const void *, size_t) noexcept;
extern "C" void *memset(void *, int, size_t) noexcept;
extern "C" int printf(const char *, ...);

// clang-format off
namespace emu {
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

static emu_machine machine;
static thread_local volatile char shared_anchor;
static void touch_shared() { shared_anchor = 0; }

template <class T> constexpr size_t alignment() { return alignof(T); }
template <size_t bytes> constexpr size_t alignment() { return bytes; }
constexpr u32 launch_bound(u32 threads = 1024, u32 = 0, u32 = 0) { return threads; }

template <class To, class From> inline To bits_as(From from) { return __builtin_bit_cast(To, from); }

// Unpacks a launch's parameters, one at a time.
template <auto kernel, class... Rest> struct Caller {
    template <class... Done> static void run(void **, Done &...done) { kernel(done...); }
};
template <auto kernel, class Next, class... Rest> struct Caller<kernel, Next, Rest...> {
    template <class... Done> static void run(void **next, Done &...done) {
        Caller<kernel, Rest...>::run(next + 1, done..., *(Next *)*next);
    }
};
template <auto kernel, class... P> constexpr emu_kernel describe(void (*)(P...), u32 bound) {
    return {&machine, touch_shared, Caller<kernel, P...>::template run<>, bound, sizeof...(P), {sizeof(P)...}};
}

// An address in global memory, which must be aligned and lie within one allocation.
template <class T> inline T *in_bounds(const void *pointer) {
    size_t address = (size_t)pointer;
    if (address % sizeof(T) || address < machine.low || address + sizeof(T) > machine.high)
        machine.check_access(address, sizeof(T));
    return (T *)pointer;
}

inline void check_turn() {
    if (machine.is_early[machine.thread.x])
        machine.trap("an access before its wait for the kernel ahead");
}

template <class T> inline T &checked(const void *pointer) { return check_turn(), *in_bounds<T>(pointer); }

template <class T> inline T shuffle(u32 mask, T value, int source, int line) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "a shuffle moves 32 or 64 bits");
    if constexpr (sizeof(T) == 4) {
        return bits_as<T>(machine.meet_warp(mask, bits_as<u32>(value), source, line));
    } else {
        u64 bits = bits_as<u64>(value), low = machine.meet_warp(mask, bits, source, line);
        return bits_as<T>(low | (u64)machine.meet_warp(mask, bits >> 32, source, line) << 32);
    }
}
inline int lane() { return machine.thread.x % EMU_WARP; }
inline int within(int source, int width) { return source >= 0 && source / width == lane() / width ? source : lane(); }

// Rounds towards `goal`. A long double holds every double and 64-bit integer exactly.
inline float step(float from, float goal) { return __builtin_nextafterf(from, goal); }
inline double step(double from, double goal) { return __builtin_nextafter(from, goal); }
template <class T> inline T round_towards(long double exact, T goal) {
    T near = (T)exact;
    return (near > exact && goal < near) || (near < exact && goal > near) ? step(near, goal) : near;
}
} // namespace emu

#define EMU_EXPORT(name, ...) \
    extern "C" __attribute__((visibility("default"))) const emu_kernel emu_kernel_##name = \
        emu::describe<name>(name, emu::launch_bound(__VA_ARGS__));

static const emu_index &threadIdx = emu::machine.thread, &blockIdx = emu::machine.block;
static const emu_index &blockDim = emu::machine.block_size, &gridDim = emu::machine.grid_size;
constexpr int warpSize = EMU_WARP;

#define EMU_VECTORS(name, T) \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
    struct __align__(16) name##4 { T x, y, z, w; }; \
    struct name##3 { T x, y, z; }; \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
EMU_VECTORS(uint, unsigned) EMU_VECTORS(int, int) EMU_VECTORS(float, float) EMU_VECTORS(ulonglong, unsigned long long)

// Threads that meet must come from the same line.
#define EMU_LINE int line = __builtin_LINE()
inline void __syncthreads(EMU_LINE) { emu::machine.meet_block(0, line); }
inline int __syncthreads_count(int vote, EMU_LINE) { return emu::machine.meet_block(vote, line); }
inline int __syncthreads_or(int vote, EMU_LINE) { return emu::machine.meet_block(vote, line) != 0; }
inline int __syncthreads_and(int vote, EMU_LINE) { return emu::machine.meet_block(!vote, line) == 0; }
inline unsigned __ballot_sync(unsigned mask, int vote, EMU_LINE) { return emu::machine.meet_warp(mask, vote, EMU_BALLOT, line); }
inline int __any_sync(unsigned mask, int vote, EMU_LINE) { return __ballot_sync(mask, vote, line) != 0; }
inline int __all_sync(unsigned mask, int vote, EMU_LINE) { return __ballot_sync(mask, !vote, line) == 0; }
inline void __syncwarp(unsigned mask = ~0u, EMU_LINE) { __ballot_sync(mask, 0, line); }
#define EMU_SHUFFLE(name, source) \
    template <class T> inline auto name(unsigned mask, T value, int n, int width = EMU_WARP, EMU_LINE) { \
        return emu::shuffle(mask, +value, source, line); \
    }
EMU_SHUFFLE(__shfl_sync, emu::lane() / width * width + (n & (width - 1)))
EMU_SHUFFLE(__shfl_up_sync, emu::within(emu::lane() - n, width))
EMU_SHUFFLE(__shfl_down_sync, emu::within(emu::lane() + n, width))
EMU_SHUFFLE(__shfl_xor_sync, (emu::lane() ^ n) / width > emu::lane() / width ? emu::lane() : emu::lane() ^ n)

// One thread runs at a time, so memory is always in order and every update is atomic.
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline void __nanosleep(unsigned) {}
inline void __trap() { emu::machine.trap("a trap"); }
#define EMU_ATOMIC(name, update) \
    template <class T, class U> inline T name(T *at, U operand) { emu::check_turn(); T old = *at, x = operand; *at = update; return old; }
EMU_ATOMIC(atomicAdd, old + x) EMU_ATOMIC(atomicExch, x) EMU_ATOMIC(atomicInc, old >= x ? 0 : old + 1)
EMU_ATOMIC(atomicMin, x < old ? x : old) EMU_ATOMIC(atomicMax, x > old ? x : old)
EMU_ATOMIC(atomicAnd, old & x) EMU_ATOMIC(atomicOr, old | x) EMU_ATOMIC(atomicXor, old ^ x)
template <class T> inline T atomicCAS(T *at, T expected, T x) { return *at == expected ? atomicExch(at, x) : *at; }
template <class T> inline T __ldg(const T *at) { return emu::checked<T>(at); }
template <class T> inline T __ldcg(const T *at) { return emu::checked<T>(at); }

#define EMU_CAST(name, To, From) inline To name(From x) { return __builtin_bit_cast(To, x); }
EMU_CAST(__float_as_uint, unsigned, float) EMU_CAST(__uint_as_float, float, unsigned)
EMU_CAST(__float_as_int, int, float) EMU_CAST(__int_as_float, float, int)
EMU_CAST(__double_as_longlong, long long, double) EMU_CAST(__longlong_as_double, double, long long)
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double((emu::u64)high << 32 | (unsigned)low); }

#define EMU_ROUNDINGS(name, To, From) \
    inline To name##_rn(From x) { return (To)x; } \
    inline To name##_rz(From x) { return emu::round_towards<To>(x, 0); } \
    inline To name##_rd(From x) { return emu::round_towards<To>(x, -__builtin_inf()); } \
    inline To name##_ru(From x) { return emu::round_towards<To>(x, __builtin_inf()); }
EMU_ROUNDINGS(__double2float, float, double)
EMU_ROUNDINGS(__ll2float, float, emu::i64) EMU_ROUNDINGS(__ull2float, float, emu::u64)
EMU_ROUNDINGS(__ll2double, double, emu::i64) EMU_ROUNDINGS(__ull2double, double, emu::u64)

// Directed arithmetic, by the host's own rounding modes.
extern "C" int fesetround(int) noexcept;
#if defined(__x86_64__)
enum { EMU_DOWNWARD = 0x400, EMU_UPWARD = 0x800 };
#elif defined(__aarch64__)
enum { EMU_DOWNWARD = 0x800000, EMU_UPWARD = 0x400000 };
#endif
#define EMU_DIRECTED_ONE(T, name, mode, expression) \
    inline T name(T x, T y, T z = 0) { \
        fesetround(mode); \
        volatile T a = x, b = y, c = z, result = expression; \
        fesetround(0); \
        return result; \
    }
#define EMU_DIRECTED(T, name, expression) \
    EMU_DIRECTED_ONE(T, name##_rd, EMU_DOWNWARD, expression) EMU_DIRECTED_ONE(T, name##_ru, EMU_UPWARD, expression)
EMU_DIRECTED(float, __fadd, a + b) EMU_DIRECTED(float, __fmaf, __builtin_fmaf(a, b, c))
EMU_DIRECTED(double, __dadd, a + b) EMU_DIRECTED(double, __fma, __builtin_fma(a, b, c)) EMU_DIRECTED(double, __ddiv, a / b)
inline float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return __builtin_fma(a, b, c); }

inline unsigned __umulhi(unsigned a, unsigned b) { return (emu::u64)a * b >> 32; }
inline emu::u64 __umul64hi(emu::u64 a, emu::u64 b) { return (unsigned __int128)a * b >> 64; }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(emu::u64 x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    emu::u64 bytes = (emu::u64)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

// As on the GPU, a number beats a NaN and -0 is below +0.
#define EMU_FLOAT(T, f, add, mul) \
    inline T fmin##f(T a, T b) { return b != b || a < b || (a == b && __builtin_signbit(a)) ? a : b; } \
    inline T fmax##f(T a, T b) { return b != b || a > b || (a == b && __builtin_signbit(b)) ? a : b; } \
    inline T fma##f(T a, T b, T c) { return __builtin_fma##f(a, b, c); } \
    inline T copysign##f(T a, T b) { return __builtin_copysign##f(a, b); } \
    inline T hypot##f(T a, T b) { return __builtin_hypot##f(a, b); } \
    inline T ldexp##f(T a, int power) { return __builtin_ldexp##f(a, power); } \
    inline T frexp##f(T a, int *power) { return __builtin_frexp##f(a, power); } \
    inline T min(T a, T b) { return fmin##f(a, b); } \
    inline T max(T a, T b) { return fmax##f(a, b); } \
    inline T add(T a, T b) { return a + b; } \
    inline T mul(T a, T b) { return a * b; } \
    inline bool isnan(T x) { return x != x; } \
    inline bool isinf(T x) { return __builtin_isinf(x); } \
    inline bool isfinite(T x) { return __builtin_isfinite(x); } \
    inline bool signbit(T x) { return __builtin_signbit(x); }
EMU_FLOAT(float, f, __fadd_rn, __fmul_rn) EMU_FLOAT(double, , __dadd_rn, __dmul_rn)
inline float hypot(float a, float b) { return hypotf(a, b); }
inline float fmin(float a, float b) { return fminf(a, b); }
inline float fmax(float a, float b) { return fmaxf(a, b); }
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
template <class A, class B> inline auto min(A a, B b) { decltype(a + b) x = a, y = b; return y < x ? y : x; }
template <class A, class B> inline auto max(A a, B b) { decltype(a + b) x = a, y = b; return y > x ? y : x; }

#define EMU_MATH(name) \
    inline double name(double x) { return __builtin_##name(x); } \
    inline float name(float x) { return __builtin_##name##f(x); } \
    inline float name##f(float x) { return __builtin_##name##f(x); }
EMU_MATH(fabs) EMU_MATH(sqrt) EMU_MATH(exp) EMU_MATH(exp2) EMU_MATH(log) EMU_MATH(log2) EMU_MATH(log1p)
EMU_MATH(sin) EMU_MATH(cos) EMU_MATH(tanh) EMU_MATH(trunc) EMU_MATH(floor) EMU_MATH(ceil) EMU_MATH(rint)
    // clang-format on
