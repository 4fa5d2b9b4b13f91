/* gsum for C++17: calls that take their types from their pointers, and plans that free themselves.
 * A failure throws gsum::error. Where CUDA's runtime has been included, as it has in every .cu
 * file, gsum::DeviceReduce has the signatures of CUB's. gsum.h says what each problem means. */
#ifndef GSUM_HPP
#define GSUM_HPP

#include "gsum.h"

#include <complex>
#include <limits>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace gsum
{

class error : public std::runtime_error
{
  public:
    explicit error(gsum_status cause) : std::runtime_error(gsum_last_error()), status(cause)
    {
    }
    error(gsum_status cause, const char *text) : std::runtime_error(text), status(cause)
    {
    }

    gsum_status status;
};

/* Throws for a call of gsum.h that has failed. */
inline void check(gsum_status status)
{
    if (status != GSUM_OK)
        throw error(status);
}

namespace detail
{

/* In the order of gsum_type. */
using types = std::tuple<void, bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                         uint64_t, __half, __nv_bfloat16, float, double, std::complex<float>,
                         std::complex<double>, void, __nv_fp8_e4m3, __nv_fp8_e5m2>;

template <class T, int Type = GSUM_BOOL>
constexpr gsum_type find_type()
{
    if constexpr (Type == std::tuple_size_v<types>) {
        return GSUM_TYPE_DEFAULT;
    } else {
        using Listed = std::tuple_element_t<Type, types>;
        if constexpr (std::is_integral_v<T> && std::is_integral_v<Listed>)
            if (std::numeric_limits<T>::digits == std::numeric_limits<Listed>::digits)
                return gsum_type(Type); /* as long long is int64_t in all but name */
        return std::is_same_v<T, Listed> && !std::is_void_v<T> ? gsum_type(Type)
                                                               : find_type<T, Type + 1>();
    }
}

} // namespace detail

/* The gsum_type of a type of element. Specialise it for another name of one of them. */
template <class T>
inline constexpr gsum_type type_of = detail::find_type<T>();

/* The type that an operator gives for these elements, unless a problem asks for another. */
constexpr gsum_type result_type(gsum_op op, gsum_type input)
{
    const gsum_type value = input == GSUM_E4M3 || input == GSUM_E5M2 ? GSUM_F32 : input;
    const gsum_type real = value == GSUM_C64 ? GSUM_F32 : value == GSUM_C128 ? GSUM_F64 : value;
    const gsum_type wide = value >= (op == GSUM_ABSMAX ? GSUM_I64 : GSUM_U8) ? GSUM_U64 : GSUM_I64;
    const bool is_integer = value < GSUM_F16;
    switch (op) {
    case GSUM_SUM:
    case GSUM_PROD:
    case GSUM_DOT:
        return is_integer ? wide : value;
    case GSUM_SUMABS:
    case GSUM_SUMSQ:
    case GSUM_ABSMAX:
        return is_integer ? wide : real;
    case GSUM_MEAN:
        return is_integer ? GSUM_F64 : value;
    case GSUM_NORM:
    case GSUM_VAR:
    case GSUM_STD:
    case GSUM_MEANVAR:
    case GSUM_LOGSUMEXP:
        return is_integer ? GSUM_F64 : real;
    case GSUM_ARGMIN:
    case GSUM_ARGMAX:
    case GSUM_COUNT:
    case GSUM_COUNT_NONZERO:
    case GSUM_COUNT_NAN:
        return GSUM_I64;
    case GSUM_ANY:
    case GSUM_ALL:
        return GSUM_BOOL;
    default:
        return value;
    }
}

namespace detail
{

template <class T>
constexpr gsum_type known_type()
{
    constexpr gsum_type type = type_of<std::remove_cv_t<std::remove_reference_t<T>>>;
    static_assert(type != GSUM_TYPE_DEFAULT, "gsum has no such type of element");
    return type;
}

template <class T, class Result>
gsum_problem vector_problem(gsum_op op, int64_t count)
{
    gsum_problem problem{};
    problem.op = op;
    problem.type = known_type<T>();
    problem.result_type = known_type<Result>();
    problem.ndim = 1;
    problem.shape[0] = count;
    return problem;
}

} // namespace detail

template <gsum_op Op, class T>
using result_t = std::tuple_element_t<result_type(Op, detail::known_type<T>()), detail::types>;

/* One operator, for `count` consecutive elements. */
template <gsum_op Op>
struct reduction {
    template <class T, class Result>
    void operator()(const T *input, int64_t count, Result *result,
                    gsum_stream stream = nullptr) const
    {
        static_assert(type_of<Result> == result_type(Op, detail::known_type<T>()),
                      "result must point at the operator's gsum::result_t: for another type, use a "
                      "gsum::plan");
        const gsum_problem problem = detail::vector_problem<T, Result>(Op, count);
        check(gsum_reduce(&problem, input, result, nullptr, stream));
    }

    /* Waits for the stream. */
    template <class T>
    result_t<Op, T> to_host(const T *input, int64_t count, gsum_stream stream = nullptr) const
    {
        result_t<Op, T> result{};
        const gsum_problem problem = detail::vector_problem<T, result_t<Op, T>>(Op, count);
        check(gsum_reduce_to_host(&problem, input, &result, nullptr, stream));
        return result;
    }
};

inline constexpr reduction<GSUM_SUM> sum;
inline constexpr reduction<GSUM_PROD> prod;
inline constexpr reduction<GSUM_MIN> min;
inline constexpr reduction<GSUM_MAX> max;
inline constexpr reduction<GSUM_MEAN> mean;
inline constexpr reduction<GSUM_VAR> var;
inline constexpr reduction<GSUM_NORM> norm;
inline constexpr reduction<GSUM_ARGMIN> argmin;
inline constexpr reduction<GSUM_ARGMAX> argmax;

/* Any problem, with these types of input and result. `void` leaves one to the problem, as structs,
 * partial states and stats need. A plan can be moved, and a moved one only assigned or destroyed.
 */
template <class T, class Result>
class plan
{
  public:
    explicit plan(gsum_problem problem, int device = GSUM_CURRENT_DEVICE)
    {
        const bool has_states = problem.flags & (std::is_void_v<T> ? 0 : GSUM_MERGE) ||
                                problem.flags & (std::is_void_v<Result> ? 0 : GSUM_PARTIAL);
        if (has_states || (problem.op == GSUM_STATS && !std::is_void_v<Result>))
            throw error(GSUM_ERROR_INVALID,
                        "a gsum::plan takes partial states, and the results of stats, as void");
        settle<T>(problem.type, "the problem's type is not the gsum::plan's");
        settle<Result>(problem.result_type, "the problem's result_type is not the gsum::plan's");
        gsum_plan *made = nullptr;
        check(gsum_plan_create(&made, &problem, device));
        owned.reset(made);
    }

    /* From the text form, such as "mean f32 4000x4000 axes=1". */
    explicit plan(const char *text, int device = GSUM_CURRENT_DEVICE) : plan(parsed(text), device)
    {
    }

    void run(const T *input, Result *result, gsum_stream stream = nullptr,
             const gsum_extras &extras = {}) const
    {
        check(gsum_plan_run(owned.get(), input, result, &extras, stream));
    }

    void run_to_host(const T *input, Result *result, gsum_stream stream = nullptr,
                     const gsum_extras &extras = {}) const
    {
        check(gsum_plan_run_to_host(owned.get(), input, result, &extras, stream));
    }

    gsum_plan_info info() const
    {
        gsum_plan_info described;
        check(gsum_plan_describe(owned.get(), &described));
        return described;
    }

  private:
    template <class Element>
    static void settle([[maybe_unused]] gsum_type &field, [[maybe_unused]] const char *complaint)
    {
        if constexpr (!std::is_void_v<Element>) {
            if (field != GSUM_TYPE_DEFAULT && field != detail::known_type<Element>())
                throw error(GSUM_ERROR_INVALID, complaint);
            field = detail::known_type<Element>();
        }
    }

    static gsum_problem parsed(const char *text)
    {
        gsum_problem problem;
        check(gsum_problem_parse(&problem, text));
        return problem;
    }

    std::unique_ptr<gsum_plan, void (*)(gsum_plan *)> owned{nullptr, gsum_plan_destroy};
};

} // namespace gsum

#ifdef CUDART_VERSION
#include "gsum/device_reduce.hpp"
#include "gsum/device_segmented_reduce.hpp"
#endif

#endif
