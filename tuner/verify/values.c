#include "tuner/verify/values.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "long double must hold every 64-bit integer");

static const struct float_format {
    int fraction_bits, bias;
} formats[] = {
    [GSUM_F16] = {10, 15},   [GSUM_BF16] = {7, 127}, [GSUM_F32] = {23, 127},
    [GSUM_F64] = {52, 1023}, [GSUM_E4M3] = {3, 7}, /* whose values from 256 on are taken for
                                                      infinities and NaNs */
    [GSUM_E5M2] = {2, 15},
};

static uint64_t sign_bit(gsum_type type)
{
    return UINT64_C(1) << (8 * catalog_type(type)->bytes - 1);
}

static uint64_t all_bits(gsum_type type)
{
    return sign_bit(type) | (sign_bit(type) - 1);
}

static long double decode_magnitude(struct float_format format, uint64_t bits)
{
    uint64_t one = UINT64_C(1) << format.fraction_bits;
    uint64_t fraction = bits % one;
    int exponent = (int)(bits / one) - format.bias;
    if (exponent > format.bias)
        return fraction ? NAN : INFINITY;
    if (exponent == -format.bias)
        return scalbnl(fraction, exponent + 1 - format.fraction_bits);
    return scalbnl(one + fraction, exponent - format.fraction_bits);
}

static uint64_t encode_magnitude(struct float_format format, long double magnitude)
{
    int least = 1 - format.bias;
    if (isnan(magnitude))
        return ((uint64_t)(2 * format.bias + 2) << format.fraction_bits) - 1;
    int exponent = magnitude < scalbnl(1, least) ? least : ilogbl(magnitude);
    if (exponent > format.bias)
        return (uint64_t)(2 * format.bias + 1) << format.fraction_bits;
    /* The leading one, and any carry from rounding, add to the exponent. */
    return ((uint64_t)(exponent - least) << format.fraction_bits) +
           (uint64_t)rintl(scalbnl(magnitude, format.fraction_bits - exponent));
}

static long double decode(gsum_type type, uint64_t bits)
{
    uint64_t sign = bits & sign_bit(type);
    switch (catalog_type(type)->category) {
    case CATEGORY_BOOL:
        return bits != 0;
    case CATEGORY_SIGNED:
        return (long double)(bits - sign) - (long double)sign;
    case CATEGORY_FLOAT:
        return (sign ? -1 : 1) * decode_magnitude(formats[type], bits - sign);
    default:
        return bits;
    }
}

static uint64_t wrap(gsum_type type, long double value)
{
    return (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & all_bits(type);
}

static uint64_t encode(gsum_type type, long double value)
{
    type_category category = catalog_type(type)->category;
    if (category == CATEGORY_BOOL)
        return value != 0;
    if (category == CATEGORY_FLOAT)
        return (value < 0 ? sign_bit(type) : 0) | encode_magnitude(formats[type], fabsl(value));
    long double least = category == CATEGORY_SIGNED ? -(long double)sign_bit(type) : 0;
    return isnan(value) ? 0 : wrap(type, fminl(fmaxl(value, least), least + all_bits(type)));
}

gsum_type value_part_type(gsum_type type)
{
    if (value_is(type, CATEGORY_STRUCT))
        return value_size(type) % sizeof(float) ? GSUM_U8 : GSUM_F32;
    return type == GSUM_C64 ? GSUM_F32 : type == GSUM_C128 ? GSUM_F64 : type;
}

number value_load(gsum_type type, const void *bytes)
{
    gsum_type part = value_part_type(type);
    uint64_t real = 0, imaginary = 0;
    memcpy(&real, bytes, value_size(part));
    if (!value_is(type, CATEGORY_COMPLEX))
        return decode(part, real);
    memcpy(&imaginary, (const char *)bytes + value_size(part), value_size(part));
    return __builtin_complex(decode(part, real), decode(part, imaginary));
}

void value_store(gsum_type type, number value, void *bytes)
{
    gsum_type part = value_part_type(type);
    for (size_t at = 0; at < value_size(type); at += value_size(part)) {
        uint64_t bits =
            encode(part, at && value_is(type, CATEGORY_COMPLEX) ? cimagl(value) : creall(value));
        memcpy((char *)bytes + at, &bits, value_size(part));
    }
}

number value_wrap(gsum_type type, number value)
{
    bool integer = value_is(type, CATEGORY_SIGNED) || value_is(type, CATEGORY_UNSIGNED);
    return integer ? decode(type, wrap(type, creall(value))) : value;
}

number value_round(gsum_type type, number value)
{
    unsigned char bytes[LARGEST_ELEMENT_BYTES] = {0};
    value_store(type, value, bytes);
    return value_load(type, bytes);
}
