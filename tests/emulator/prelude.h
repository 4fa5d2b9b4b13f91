// The host's twin of templates/kernels/prelude.cu.in: the same names, with no PTX.
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

// clang-format off
inline void wait_for_previous_kernel() { emu::machine.is_early[emu::machine.thread.x] = false; }
inline void let_next_kernel_start() {
    if (emu::machine.forbids_overlap)
        emu::machine.trap("it lets the next kernel start early, which GSUM_EMU_OVERLAP does not allow");
}

namespace emu {
template <class T> inline T input(const void *address) {
    machine.bytes_read += sizeof(T);
    return checked<T>(address);
}
} // namespace emu

inline void load_bits(u8 &bits, const void *address) { bits = emu::input<u8>(address) ^ emu::machine.flip; }
inline void load_bits(u16 &bits, const void *address) { bits = emu::input<u16>(address) ^ emu::machine.flip; }
inline void load_bits(u32 &bits, const void *address) { bits = emu::input<u32>(address) ^ emu::machine.flip; }

inline void load_bits(uint2 &bits, const void *address) {
    bits = emu::input<uint2>(address);
    bits.x ^= emu::machine.flip, bits.y ^= emu::machine.flip;
}

inline void load_bits(uint4 &bits, const void *address) {
    u32 flip = emu::machine.flip;
    bits = emu::input<uint4>(address);
    bits.x ^= flip, bits.y ^= flip, bits.z ^= flip, bits.w ^= flip;
}

inline void load_bits(u64 &bits, const void *address) { bits = emu::input<u64>(address) ^ emu::machine.flip * 0x100000001ull; }

inline void load_bits(ulonglong2 &bits, const void *address) {
    u64 flip = emu::machine.flip * 0x100000001ull;
    bits = emu::input<ulonglong2>(address);
    bits.x ^= flip, bits.y ^= flip;
}

inline void prefetch_to_l2(const void *address) { emu::in_bounds<u8>(address); }

template <class T> inline T load_cached(const T *address) { return emu::checked<T>(address); }

template <int WORDS> inline u32 *dynamic_shared() {
    static __shared__ __align__(16) u32 words[WORDS];
    return words;
}

inline void pin_here(u32 &) {}

inline void load_fresh(u32 &bits, const void *address) { bits = emu::checked<u32>(address); }
inline void load_fresh(u64 &bits, const void *address) { bits = emu::checked<u64>(address); }

inline void post(u64 *address, u64 word) { emu::checked<u64>(address) = word; }

// Blocks run one at a time, so what has not been sent never will be. Some words seem late at first.
inline u64 poll(const u64 *address) {
    static u32 luck;
    if (++emu::machine.polls > 1 << 26)
        emu::machine.trap("it looks for a word that was never sent");
    luck = luck * 1664525 + 1013904223;
    return emu::checked<u64>(address) - (luck >> 27 == 0 ? 1ull << 32 : 0);
}

inline f32 f16_to_f32(u16 bits) {
    u32 sign = (bits & 0x8000u) << 16, rest = bits & 0x7fffu;
    if (rest >= 0x7c00)
        return __uint_as_float(rest == 0x7c00 ? sign | 0x7f800000 : 0x7fffffff);
    f32 magnitude = rest < 0x400 ? rest * 0x1p-24f : __uint_as_float((rest << 13) + (112 << 23));
    return __uint_as_float(sign | __float_as_uint(magnitude));
}

inline f32 e4m3_to_f32(u8 bits) { return 256 * f16_to_f32((bits & 0x7f) == 0x7f ? 0x7e00 : (bits & 0x80) << 8 | (bits & 0x7f) << 7); }

inline u16 f32_to_f16(f32 value) {
    u32 sign = __float_as_uint(value) >> 16 & 0x8000, rest = __float_as_uint(value) & 0x7fffffff;
    if (value != value)
        return 0x7fff;
    if (fabsf(value) >= 65520.0f)
        return sign | 0x7c00;
    if (fabsf(value) < 0x1p-14f) // Beside 0.5, a float's last place is that of a subnormal f16.
        return sign | (__float_as_uint(fabsf(value) + 0.5f) & 0x7ff);
    return sign | (rest - (112 << 23) + 0xfff + (rest >> 13 & 1)) >> 13;
}

inline f32 reciprocal_quickly(f32 x) { return 1 / x; }
inline f32 exp2_quickly(f32 x) { return x < -126 ? 0 : exp2f(x); }

inline f64 min_nan(f64 a, f64 b) { return a != a || b != b ? a + b : fmin(a, b); }
inline f64 max_nan(f64 a, f64 b) { return a != a || b != b ? a + b : fmax(a, b); }
inline f32 min_nan(f32 a, f32 b) { return a != a || b != b ? a + b : fminf(a, b); }
inline f32 max_nan(f32 a, f32 b) { return a != a || b != b ? a + b : fmaxf(a, b); }

constexpr bool has_pairs() { return true; }
inline u32 pair_of(u16 low, u16 high) { return low | (u32)high << 16; }
inline f32 bf16_in_pair(u16 bits) { return __uint_as_float((u32)bits << 16); }

template <f32 (*read)(u16), bool greatest>
inline u32 extreme_of_pairs(u32 a, u32 b) {
    auto pick = [](u16 x, u16 y) -> u16 {
        if (read(x) != read(x) || read(y) != read(y))
            return 0x7fff;
        return (read(x) == read(y) ? x < y : read(x) > read(y)) == greatest ? x : y; // -0 is below +0
    };
    return pair_of(pick(a, b), pick(a >> 16, b >> 16));
}

template <f32 (*read)(u16)>
inline void equal_in_pairs(u32 a, u32 b, u32& low, u32& high) {
    low = read(a) == read(b);
    high = read(a >> 16) == read(b >> 16);
}

template <f32 (*read)(u16), bool nan>
inline u32 where_in_pairs(u32 a, u32 b) {
    auto passes = [](f32 x, f32 y) -> u16 { return (nan ? x != x || y != y : x == y) ? 0xffff : 0; };
    return pair_of(passes(read(a), read(b)), passes(read(a >> 16), read(b >> 16)));
}

constexpr auto where_eq_f16x2 = where_in_pairs<f16_to_f32, false>, where_nan_f16x2 = where_in_pairs<f16_to_f32, true>;
constexpr auto where_eq_bf16x2 = where_in_pairs<bf16_in_pair, false>, where_nan_bf16x2 = where_in_pairs<bf16_in_pair, true>;
constexpr auto min_nan_f16x2 = extreme_of_pairs<f16_to_f32, false>, max_nan_f16x2 = extreme_of_pairs<f16_to_f32, true>;
constexpr auto min_nan_bf16x2 = extreme_of_pairs<bf16_in_pair, false>, max_nan_bf16x2 = extreme_of_pairs<bf16_in_pair, true>;
constexpr auto equal_f16x2 = equal_in_pairs<f16_to_f32>, equal_bf16x2 = equal_in_pairs<bf16_in_pair>;

inline u32 min_i16x2(u32 a, u32 b) { return pair_of(min((i16)a, (i16)b), min((i16)(a >> 16), (i16)(b >> 16))); }
inline u32 max_i16x2(u32 a, u32 b) { return pair_of(max((i16)a, (i16)b), max((i16)(a >> 16), (i16)(b >> 16))); }
inline u32 min_u16x2(u32 a, u32 b) { return pair_of(min((u16)a, (u16)b), min(a >> 16, b >> 16)); }
inline u32 max_u16x2(u32 a, u32 b) { return pair_of(max((u16)a, (u16)b), max(a >> 16, b >> 16)); }

inline i32 add_bytes(i32 sum, u32 word) { return sum + (i8)word + (i8)(word >> 8) + (i8)(word >> 16) + (i8)(word >> 24); }
inline u32 add_bytes(u32 sum, u32 word) { return sum + (u8)word + (u8)(word >> 8) + (u8)(word >> 16) + (u8)(word >> 24); }
// clang-format on
