"""What a run saves now and then, so that the next run of the same work can go on from there."""

import dataclasses
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.budget import MB
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.compute.scratch_folders import Files
from corpusstore.errors import StoreError

_TYPE = "__type__"
_STALE = 500 * MB
# What saving holds for each array, as objects and as JSON.
_BYTES_TO_SAVE_ARRAY = 2500


class RunDraft(Protocol):
    """What this package needs of a `Draft`."""

    resumed: bool

    @property
    def location(self) -> Files: ...
    @property
    def scratch(self) -> str: ...
    def is_held(self) -> bool: ...
    def save(self, name: str, state: Any) -> None: ...
    def load(self, name: str) -> Any: ...


class Checkpoint:
    """One state, kept as JSON: a tree of dataclasses, containers, plain values and scratch arrays.

    Without a draft, nothing is kept. Nor is an offered state whose saving would take more than
    `room` bytes of memory, as that of thousands of splits may.
    """

    def __init__(
        self,
        draft: RunDraft | None,
        name: str,
        seconds: float,
        scratch: Scratch,
        each: Callable[[Callable[[ScratchArray], bool], Iterable[ScratchArray]], list[bool]],
        room: int,
    ) -> None:
        self._draft, self._name, self._seconds = draft, name, seconds
        self._scratch, self._each, self._room = scratch, each, room
        self._began = self._saved_at = time.monotonic()
        self._is_loaded = False

    @property
    def is_due(self) -> bool:
        """Whether it is time, or the last one holds on to much disk that a new one would free."""
        stale, kept = self._scratch.stale, self._scratch.kept
        is_stale = stale > _STALE and stale > sum(kept.values()) // 4
        is_old = time.monotonic() - self._saved_at >= self._seconds
        return self._draft is not None and (is_old or is_stale) and self._fits

    @property
    def _fits(self) -> bool:
        return self._scratch.arrays * _BYTES_TO_SAVE_ARRAY <= self._room

    def put(self, array: NDArray[Any]) -> ScratchArray:
        """A copy that only a checkpoint needs, and which therefore takes no memory."""
        stored = ScratchArray(self._scratch, array.shape, array.dtype)
        stored.copy_to(self._scratch.checkpoint_folder, array)
        return stored

    def offer(self, state: Any, is_big_step: bool = False) -> None:
        """Save `state` if that is due, so that short runs never pay for it. In a long run, big
        steps are all saved: several may end together, and the next be far off."""
        is_long = time.monotonic() - self._began >= self._seconds
        if self.is_due or (is_big_step and is_long):
            self.save_if_room(state)

    def save_if_room(self, state: Any) -> None:
        """The state's own arrays are counted, since a cluster's workers or an earlier run may
        have made them."""
        most = self._room // _BYTES_TO_SAVE_ARRAY
        if self._fits and next(islice(_arrays_in(state), most, None), None) is None:
            self.save(state)

    def save(self, state: Any) -> None:
        if self._draft is not None:
            arrays: list[ScratchArray] = []
            plain = self._plain(state, arrays)
            # An interrupt may leave either state as the saved one.
            self._scratch.kept |= {stored.name: stored.nbytes for stored in arrays}
            self._draft.save(self._name, plain)
            self._scratch.keep(arrays)
            self._saved_at = time.monotonic()

    def load(self, *types: type) -> Any:
        """The saved state, made of `types`, or None unless it is there and whole.

        Call this before holding any array: it deletes all others that earlier runs left.
        """
        if self._draft is None:
            return None
        state = None
        arrays: dict[str, ScratchArray] = {}
        known = {each.__name__: each for each in (*types, tuple, dict)}
        with suppress(KeyError, TypeError):  # Another release saved it.
            state = self._built(self._draft.load(self._name), known, arrays)
        if state is None or not all(self._each(ScratchArray.is_sound, arrays.values())):
            state, arrays = None, {}
        self._scratch.keep(arrays.values())
        self._scratch.delete_unkept()
        self._is_loaded = True
        return state

    def close(self) -> None:
        """Free the space of all but the last state, unless it is another run's by now."""
        with suppress(StoreError):
            if self._is_loaded and self._draft and self._draft.is_held():
                self._scratch.delete_unkept()

    def _plain(self, node: Any, arrays: list[ScratchArray]) -> Any:
        if isinstance(node, ScratchArray):
            # One that has been freed keeps only its shape, which says where the others belong.
            if not node.is_freed:
                node.copy_to(self._scratch.checkpoint_folder)
                arrays.append(node)
            described = [node.name, node.shape, node.dtype.str, node.checksum, node.is_freed]
            return {_TYPE: "ScratchArray", "of": described}
        if isinstance(node, list):
            return [self._plain(each, arrays) for each in node]
        if type(node) is dict and all(isinstance(key, str) and key != _TYPE for key in node):
            return {key: self._plain(value, arrays) for key, value in node.items()}
        if dataclasses.is_dataclass(node):
            parts = [getattr(node, field.name) for field in dataclasses.fields(node)]
        elif isinstance(node, tuple | dict):
            parts = list(node.items() if isinstance(node, dict) else node)
        else:
            return node.item() if isinstance(node, np.generic) else node
        return {_TYPE: type(node).__name__, "of": self._plain(parts, arrays)}

    def _built(self, node: Any, types: dict[str, type], arrays: dict[str, ScratchArray]) -> Any:
        if isinstance(node, list):
            return [self._built(each, types, arrays) for each in node]
        if not isinstance(node, dict):
            return node
        if _TYPE not in node:
            return {key: self._built(value, types, arrays) for key, value in node.items()}
        if node[_TYPE] == "ScratchArray":
            name, shape, dtype, checksum, is_freed = node["of"]
            stored = ScratchArray(self._scratch, tuple(shape), dtype)
            if not name.isalnum() or stored.dtype.hasobject:
                raise TypeError
            if is_freed:
                stored.is_freed = True
                return stored
            stored.name, stored.checksum, stored.folders = (
                name,
                checksum,
                [self._scratch.checkpoint_folder],
            )
            return arrays.setdefault(name, stored)
        kind, parts = types[node[_TYPE]], self._built(node["of"], types, arrays)
        if kind is tuple:
            return tuple(parts)
        return kind(dict(parts)) if issubclass(kind, dict) else kind(*parts)


def _arrays_in(node: Any) -> Iterator[ScratchArray]:
    parts: Iterable[Any] = ()
    if isinstance(node, ScratchArray):
        yield node
    elif dataclasses.is_dataclass(node):
        parts = (getattr(node, field.name) for field in dataclasses.fields(node))
    elif isinstance(node, list | tuple | dict):
        parts = node.values() if isinstance(node, dict) else node
    for part in parts:
        yield from _arrays_in(part)
