"""A question to the public interface, which can be run, and shown as Python or as a command."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import corpusstore as cs
from corpusstore.display import inert, shell_quote

# Where a command is not named after its function.
_COMMANDS = {"compare_by_name": "compare", "split_sizes": "fields"}
# These take their corpus as an argument, and the others take it as an option.
_COMMANDS_OF_A_NAME = "info", "fields"


@dataclass(frozen=True)
class Question:
    """`function(*words, **options)` about a corpus. An option that is None is left out.

    With a `finder`, the function is a method of what `store.finder(corpus, **choosing)` returns.
    Otherwise it is a function of the package, or `info`. Only the command has the `flags`.
    """

    corpus: str
    function: str
    words: Sequence[str | list[str]] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    finder: str | None = None
    choosing: Mapping[str, Any] = field(default_factory=dict)
    flags: Mapping[str, Any] = field(default_factory=dict)

    def ask(self, store: cs.Store, resources: Mapping[str, Any], **more: Any) -> cs.Answer:
        options = _given(self.options) | more
        if self.function == "info":
            results = store.info(self.corpus)
            keys = ", ".join(each["key"] for each in results)
            return cs.Answer(results, f"{self.corpus} (keys {keys})")
        if self.finder:
            handle = getattr(store, self.finder)(self.corpus, **_given(self.choosing))
            return getattr(handle, self.function).stream(*self.words, **options)
        function = getattr(cs, self.function)
        return function.stream(store, *self.words, corpus=self.corpus, **options, **resources)

    def python(self, store: cs.Store) -> str:
        """A program whose last line is the answer."""
        words, options = list(map(repr, self.words)), _keywords(self.options)
        if self.function == "info":
            call = f"store.info({self.corpus!r})"
        elif self.finder:
            choosing = ", ".join([repr(self.corpus), *_keywords(self.choosing)])
            call = f"store.{self.finder}({choosing}).{self.function}({', '.join(words + options)})"
        else:
            arguments = ["store", *words, f"corpus={self.corpus!r}", *options]
            call = f"cs.{self.function}({', '.join(arguments)})"
        return f"import corpusstore as cs\n\nstore = cs.open_store({store.address!r})\n{call}"

    def command(self, store: cs.Store) -> str:
        name = _COMMANDS.get(self.function, self.function)
        words = [word for it in self.words for word in ([it] if isinstance(it, str) else it)]
        options = {**self.choosing, **self.options, **self.flags}
        if name in _COMMANDS_OF_A_NAME:
            words.insert(0, self.corpus)
        else:
            options["corpus"] = self.corpus
        arguments = "".join(f" {shell_quote(word)}" for word in words)
        typed = "".join(f" {each}" for each in _options(options)) + store.option
        # A word such as -ing would be taken for an option, unless it follows two hyphens.
        is_guarded = any(word.startswith("-") for word in words)
        parts = [typed, " --", arguments] if is_guarded else [arguments, typed]
        return inert(f"corpusstore {name}{''.join(parts)}")


def option_name(keyword: str) -> str:
    return "-n" if keyword == "n" else "--" + keyword.replace("_", "-")


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _keywords(options: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in _given(options).items()]


def _options(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in _given(options).items():
        yield option_name(name)
        if value is not True:
            yield shell_quote(",".join(value) if isinstance(value, list) else str(value))
