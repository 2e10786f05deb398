"""Bounds on input, far above real use, so that a runaway file is refused instead of exhausting the machine."""

MAX_FILE_BYTES = 16 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 400_000  # in one file, after aliases and `for` expressions have expanded
MAX_DIGITS = 1_000  # on either side of the decimal point
MAX_STACKS = 50_000  # that sets generate
MAX_MODULE_BYTES = 100 * 2**20
MAX_STEPS = 1_000_000  # of evaluation, for all that shares one budget
MAX_RESULTS = 1_000_000  # values, in all the results that share one budget
CHARACTERS_PER_VALUE = 64  # long strings count against the same limits as many values

TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
TOO_MANY = f"the file holds or expands to more than {MAX_VALUES:,} values"
TOO_COSTLY = f"evaluation takes more than {MAX_STEPS:,} steps"
TOO_LARGE = f"the result is larger than {MAX_VALUES:,} values or {MAX_VALUES * CHARACTERS_PER_VALUE:,} characters"
TOO_MUCH = f"the results together are larger than {MAX_RESULTS:,} values"
TOO_LONG = f"the number has more than {MAX_DIGITS:,} digits"
