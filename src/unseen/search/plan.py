"""Decide which settings are tried: all of a grid, or as many as the budget allows."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from unseen.core.errors import UnseenError, listed
from unseen.models.candidates import Candidate
from unseen.models.spaces import Settings, combinations, draws, is_endless
from unseen.search.model_specs import ModelSpec
from unseen.search.spec import SearchSpec

type Make = Callable[[ModelSpec, Settings], Candidate]

_DRAWS_WITHOUT_A_BUDGET = 20
_MOST_TRIALS_IN_A_TIME = 1000
# A model that neither leads nor helps gets one turn in so many.
_RARE_TURN = 4


class Plan:
    """The candidates in the order of trial. The models take turns, and each has at least one."""

    def __init__(
        self, specs: Sequence[ModelSpec], make: Make, request: SearchSpec, seed: int
    ) -> None:
        self.specs = {each.name: each for each in specs if not each.is_ensemble}
        self.ensemble = next((each.name for each in specs if each.is_ensemble), None)
        self._make, self._seed, self._has_budget = make, seed, request.has_budget
        # The baseline is no trial, and the ensemble is one.
        most = (request.trials or _MOST_TRIALS_IN_A_TIME) + 1 - bool(self.ensemble)
        self._most = max(most, len(self.specs)) if request.has_budget else None
        self._settings: dict[str, Settings] = {}
        self._counts, self._numbered = Counter[str](), set[str]()
        self._promising: dict[str, list[Settings]] = {name: [] for name in self.specs}
        self._turns = self._in_turns()

    def take(self, count: int | None = None) -> list[Candidate]:
        """The candidates of the next so many turns, or of all."""
        taken: list[Candidate] = []
        for spec, settings in itertools.islice(self._turns, count):
            # The rounds of one model must leave room for the first turn of each other.
            waiting = sum(not self._counts[name] for name in self.specs if name != spec.name)
            made = self._made(spec, settings, spec.ladder[0] if spec.ladder else (), waiting)
            if not made:
                break
            taken += made
        return taken

    def longer(self, best: Candidate) -> list[Candidate]:
        """More rounds, if the `best` of its kin has the most that were tried."""
        spec, settings = self.specs[best.name], self._settings[best.id]
        steps = itertools.pairwise(spec.ladder)
        rounds = next((b for a, b in steps if settings["n_estimators"] == a[-1]), None)
        return self._made(spec, settings, rounds) if rounds else []

    def learn(self, promising: Iterable[Candidate]) -> None:
        """Draw near these from now on."""
        for each in self._promising.values():
            each.clear()
        for candidate in promising:
            self._promising[candidate.name].append(self._settings[candidate.id])

    def _made(
        self, spec: ModelSpec, settings: Settings, rounds: Sequence[int], reserved: int = 0
    ) -> list[Candidate]:
        variants = [settings | {"n_estimators": count} for count in rounds] or [settings]
        if self._most is not None:
            room = max(self._most - len(self._settings) - reserved, 0)
            variants = variants[len(variants) - min(room, len(variants)) :]
        made = []
        for each in variants:
            self._counts[spec.name] += 1
            candidate = self._make(spec, each)
            if spec.name in self._numbered:
                candidate = replace(candidate, id=f"{spec.name}-{self._counts[spec.name]}")
            if candidate.id in (*self._settings, self.ensemble):
                raise UnseenError(
                    "bad-model", f"two models have the name {listed([candidate.id])}. Rename one."
                )
            self._settings[candidate.id] = each
            made.append(candidate)
        return made

    def _in_turns(self) -> Iterator[tuple[ModelSpec, Settings]]:
        streams = {name: self._stream(spec) for name, spec in self.specs.items()}
        for turn in itertools.count():
            for name, stream in [*streams.items()]:
                spec, promising = self.specs[name], self._promising
                is_idle = any(promising.values()) and not promising[name]
                is_past_usual = turn >= len([*combinations(spec.space)]) if spec.wider else False
                if is_idle and is_past_usual and turn % _RARE_TURN:
                    continue
                if (settings := next(stream, None)) is None:
                    del streams[name]
                else:
                    yield spec, settings
            if not streams:
                return

    def _stream(self, spec: ModelSpec) -> Iterator[Settings]:
        settings = self._settings_of(spec)
        first = list(itertools.islice(settings, 2))
        if first[1:] or spec.ladder:
            self._numbered.add(spec.name)
        return itertools.chain(first, settings)

    def _settings_of(self, spec: ModelSpec) -> Iterator[Settings]:
        near = self._promising[spec.name] if spec.is_open_ended else []
        drawn = draws(spec.name, spec.space, self._seed, [] if spec.wider else near)
        if not self._has_budget:
            if is_endless(spec.space):
                return itertools.islice(drawn, _DRAWS_WITHOUT_A_BUDGET)
            return combinations(spec.space)
        if not spec.wider:
            return drawn
        usual = list(drawn)
        wider = draws(spec.name, spec.wider, self._seed, near)
        return itertools.chain(usual, (each for each in wider if each not in usual))
