"""Finding every problem code in the source, by following what is passed as a `code`.

A carrier is a function, method or record that takes a `code: str`. Whatever is given there must lead back to string
literals, or hand on another problem's code. Anything else is reported as unclear, so no code can hide.
"""

import ast
from collections import defaultdict

SEVERITIES = {"error": "error", "failure": "error", "warning": "warning", "note": "note"}
FUNCTIONS = (ast.FunctionDef, ast.Lambda)


def is_code(name):
    return name in ("code", "problem_code")


def code_position(node):
    """Where a call to this function or record gives the code: a number, "keyword", or None if it takes none."""
    if isinstance(node, ast.ClassDef):
        fields = [(each.target.id, each.annotation) for each in node.body if isinstance(each, ast.AnnAssign)]
        by_keyword = []
    else:
        fields = [(each.arg, each.annotation) for each in node.args.args if each.arg != "self"]
        by_keyword = [(each.arg, each.annotation) for each in node.args.kwonlyargs]
    for position, (name, annotation) in enumerate(fields + by_keyword):
        if name == "code" and annotation and ast.unparse(annotation) == "str":
            return position if position < len(fields) else "keyword"
    return None


def assigned(nodes, name):
    for node in nodes:
        targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
        if any(isinstance(each, ast.Name) and each.id == name for each in targets):
            yield getattr(node, "value", None) or node


class CodeFinder:
    def __init__(self, sources):
        """`sources` maps the names of modules to their text."""
        self.trees = {name: ast.parse(text) for name, text in sources.items()}
        self.severities = defaultdict(set)  # by code; empty where the call does not show one
        self.unclear = []
        self.functions, self.methods = defaultdict(dict), defaultdict(set)
        for module, tree in self.trees.items():
            self._find_carriers(module, tree)
        for module, tree in self.trees.items():
            self._module, self._carriers = module, self._carriers_in(module, tree)
            self._visit(tree, [tree])

    def _find_carriers(self, module, tree):
        for parent in ast.walk(tree):
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and (position := code_position(node)) is not None:
                    if not isinstance(parent, ast.ClassDef):
                        self.functions[module][node.name] = position
                    elif node.name == "__init__":
                        self.functions[module][parent.name] = position
                    else:
                        self.methods[node.name].add(position)

    def _carriers_in(self, module, tree):
        """By the name that this module knows each under: its own name, and its code's position."""
        carriers = {name: (name, position) for name, position in self.functions[module].items()}
        for node in ast.walk(tree):
            for each in node.names if isinstance(node, ast.ImportFrom) else ():
                if each.name in self.functions[node.module]:
                    carriers[each.asname or each.name] = (each.name, self.functions[node.module][each.name])
                elif f"{node.module}.{each.name}" == "varsmith.language.problems":
                    self._give_up(node, module)
        return carriers

    def _visit(self, node, scopes):
        skipped = None
        if isinstance(node, ast.Call):
            self._call(node, scopes)
            skipped = node.func if isinstance(node.func, ast.Name) else None
        elif isinstance(node, ast.Assign) and self._choices(node.value):
            return  # as in `report = error if ... else warning`, which is followed where it is called
        elif isinstance(node, ast.Name) and self._carriers.get(node.id, [""])[0] in SEVERITIES:
            self._give_up(node)  # it is passed on, and who knows what it is called with
        elif isinstance(node, ast.ClassDef):
            for name in ("code", "problem_code"):
                for value in assigned(node.body, name):
                    self._add(value if isinstance(value, ast.Constant) else None, scopes)
        elif isinstance(node, ast.FunctionDef) and code_position(node) is not None:
            arguments = node.args
            defaults = [*zip(arguments.args[::-1], arguments.defaults[::-1], strict=False)]
            for argument, default in [*defaults, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)]:
                self._add(default if argument.arg == "code" else None, scopes)
        inner = [node, *scopes] if isinstance(node, FUNCTIONS) else scopes
        for child in ast.iter_child_nodes(node):
            if child is not skipped:
                self._visit(child, inner)

    def _choices(self, node):
        """The carriers that an expression stands for."""
        if isinstance(node, ast.IfExp):
            return self._choices(node.body) + self._choices(node.orelse)
        return [self._carriers[node.id]] if isinstance(node, ast.Name) and node.id in self._carriers else []

    def _call(self, call, scopes):
        callee = call.func
        if isinstance(callee, ast.Attribute):
            positions = {"keyword"} if callee.attr == "_replace" else self.methods.get(callee.attr, ())
            carriers = [("", position) for position in positions]
        else:
            aliased = assigned(ast.walk(scopes[0]), callee.id) if isinstance(callee, ast.Name) else ()
            carriers = self._choices(callee) or [each for value in aliased for each in self._choices(value)]
        for name, position in carriers:
            given = [each.value for each in call.keywords if each.arg == "code"]
            given += call.args[position : position + 1] if position != "keyword" else []
            is_spelled = name == "Problem" and isinstance(call.args[0], ast.Constant)
            for value in given:
                self._add(value, scopes, call.args[0].value if is_spelled else SEVERITIES.get(name))

    def _add(self, node, scopes, severity=None):
        if node is None or (isinstance(node, ast.Attribute) and is_code(node.attr)):
            return
        if isinstance(node, ast.Constant):
            if node.value and isinstance(node.value, str):
                self.severities[node.value].update(filter(None, [severity]))
        elif isinstance(node, (ast.IfExp, ast.BoolOp)):
            for each in node.values if isinstance(node, ast.BoolOp) else (node.body, node.orelse):
                self._add(each, scopes, severity)
        elif isinstance(node, ast.Name):
            self._follow(node, scopes, severity)
        else:
            self._give_up(node)

    def _follow(self, name, scopes, severity):
        for scope in scopes:
            values = list(assigned(ast.walk(scope) if isinstance(scope, FUNCTIONS) else scope.body, name.id))
            for value in values:
                self._add(value, scopes, severity)
            is_parameter = isinstance(scope, ast.FunctionDef) and name.id == "code" and code_position(scope) is not None
            if values or is_parameter:
                return
        for node in ast.walk(scopes[-1]):
            if isinstance(node, ast.ImportFrom) and name.id in [each.name for each in node.names]:
                self._follow(name, [self.trees[node.module]], severity)
                return
        self._give_up(name)

    def _give_up(self, node, module=None):
        self.unclear.append(f"{module or self._module}:{node.lineno}: {ast.unparse(node)}")
