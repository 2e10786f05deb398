"""The language server. It answers an editor from the evaluations that `check` makes."""
