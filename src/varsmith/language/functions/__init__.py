"""The engines' pure functions, and the evaluation of expressions and templates that call them."""
