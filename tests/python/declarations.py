"""The declarations of a C++ header, one a line, without comments, layout or private members."""

import re
from collections import deque

TOKEN = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|\#(?:.*\\\n)*.*|"(?:\\.|[^"\\])*"|operator[^\w\s(]+|\w[\w']*|::|\S"""
)
IGNORED = re.compile(r"//|/\*|#\s*(include|pragma)")
SCOPES = ("namespace", "struct", "class", "union", "enum")
CLOSERS = {"(": ")", "{": "}", "<": ">"}


def declarations(source):
    """Each line names its scope. Their order is kept, since callers list members by position."""
    tokens = deque(token for token in TOKEN.findall(source) if not IGNORED.match(token))
    return list(_read_scope(tokens, "", "namespace"))


def _read_scope(tokens, scope, kind):
    """Take tokens up to the scope's closing brace."""
    visible = kind != "class"
    while tokens and tokens[0] != "}":
        if tokens[0] in ("public", "protected", "private"):
            visible = tokens.popleft() != "private"
            tokens.popleft()
        elif tokens[0] == ";":
            tokens.popleft()
        else:
            lines = _read_declaration(tokens, scope, ends=",}" if kind == "enum" else ";")
            yield from lines if visible else ()
    if tokens:
        tokens.popleft()


def _read_declaration(tokens, scope, ends):
    def line(words):
        return f"{scope or '::'} | {_spell(words)}"

    if tokens[0].startswith("#"):
        return [line(tokens.popleft().split())]
    template = [tokens.popleft(), *_take_group(tokens)] if tokens[0] == "template" else []
    words = []
    while tokens[0] not in ends:
        if tokens[0] == "{" and words[0] in SCOPES:
            tokens.popleft()
            name = _spell(w for w in _before(":", words) if w not in (*SCOPES, "final"))
            inner = list(_read_scope(tokens, f"{scope}::{name}".removeprefix("::"), words[0]))
            return inner if words[0] == "namespace" else [line(template + words), *inner]
        if tokens[0] == "{" and _is_function(words):
            _take_group(tokens)
            # Members are initialised after a colon, and one in braces is not yet the body.
            if not tokens or tokens[0] not in ",{":
                return [line(template + _before(":", words))]
        else:
            words += _take_group(tokens) if tokens[0] in "({" else [tokens.popleft()]
    if tokens[0] != "}":
        tokens.popleft()
    return [line(template + words)]


def _take_group(tokens):
    """Take the tokens from an opening bracket to its partner."""
    group = [tokens.popleft()]
    while group.count(group[0]) > group.count(CLOSERS[group[0]]):
        group.append(tokens.popleft())
    return group


def _before(mark, words):
    return words[: words.index(mark)] if mark in words else words


def _is_function(words):
    return "(" in words and "=" not in _before("(", words) and words[-1] != "="


def _spell(words):
    text = ""
    for word in words:
        is_name = re.match(r"\w", word) and re.search(r"[\w>&*)]$", text)
        spaced = is_name or word in ("=", ":") or text.endswith((",", " =", " :"))
        text += " " + word if spaced else word
    return text
