"""The public reductions. A new operator of libgsum's needs only a line here."""

from . import _signatures as _s
from ._compiling import traceable_reduction as _make

_ARG = "The row-major index of the first NaN or {} element. values=True gives (indices, values)."

sum = _make(_s.folding, "sum", "The sum. Integers add in 64 bits; exact=True rounds floats once.")
prod = _make(_s.folding, "prod", "The product. Integers are multiplied in 64 bits.")
min = _make(_s.folding, "min", "The least element.")
max = _make(_s.folding, "max", "The greatest element.")
minmax = _make(_s.folding, "minmax", "(min, max), in one pass.")
any = _make(_s.folding, "any", "Whether any element is nonzero.")
all = _make(_s.folding, "all", "Whether every element is nonzero.")
count_nonzero = _make(_s.folding, "count_nonzero", "The number of nonzero elements.")
count_nan = _make(_s.folding, "count_nan", "The number of elements that are NaN.")
absmax = _make(_s.folding, "absmax", "The greatest |x|, or 0 if there are no elements.")
bitwise_and = _make(_s.folding, "bitwise_and", "The bits that are set in every element.")
bitwise_or = _make(_s.folding, "bitwise_or", "The bits that are set in any element.")
bitwise_xor = _make(_s.folding, "bitwise_xor", "The bits set in an odd number of elements.")
sumabs = _make(_s.folding, "sumabs", "The sum of |x|.")
sumsq = _make(_s.folding, "sumsq", "The sum of |x|^2.")
logsumexp = _make(_s.folding, "logsumexp", "log(sum(exp(x))), with no overflow on the way.")
var = _make(_s.spreading, "var", "The variance, dividing by the count minus ddof.")
std = _make(_s.spreading, "std", "The standard deviation, dividing by the count minus ddof.")
meanvar = _make(_s.spreading, "meanvar", "(mean, var), in one pass.")
argmin = _make(_s.locating, "argmin", _ARG.format("least"))
argmax = _make(_s.locating, "argmax", _ARG.format("greatest"))
count = _make(_s.count, "count")
mean = _make(_s.mean, "mean")
norm = _make(_s.norm, "norm")
dot = _make(_s.dot, "dot")
stats = _make(_s.stats, "stats")
reduce = _make(_s.reduce, "reduce")
