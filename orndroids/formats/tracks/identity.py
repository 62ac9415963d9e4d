"""Who is who in a table: its individuals, trials and tribes, and rows that repeat or divide."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError, suggest
from orndroids.formats.metadata import MAX_NAMES, Rows
from orndroids.formats.tracks.header import named_columns, names_a_trial, trial_columns
from orndroids.formats.tracks.own_csv import from_text
from orndroids.formats.tracks.samples import (
    JUMP,
    NOBODY,
    SAME_INSTANT,
    in_blocks,
    is_seen,
    keep,
    median,
    same_track,
    speeds_between,
    track_order,
)
from orndroids.formats.tracks.table import MISSING, Table, factorise

log = logging.getLogger("orndroids")


_FEW = 0.1  # Up to this share of rows may put an individual in a second place, by mistake.
_LONGEST_GAP = 2  # frames, for which a cell's track may be lost and still go on

Names = dict[int, str]  # by id, what the table calls each individual


# The column that follows individuals


def read_ids(table: Table, rows: Rows, columns: list[int]) -> tuple[int, Names]:
    """Give the rows their `id`, or NOBODY, from the column that follows individuals.

    Some trackers number their rows, or each frame's detections, in a column named `id`.
    """
    if len(columns) > 1 and np.ptp(rows["time"]):
        columns = [at for at in columns if not _numbers_rows(table, at)] or columns[:1]
    best = _read_column(table, rows, columns[0])
    for column in columns[1:]:
        best = _better_reading(table, rows["time"], best, _read_column(table, rows, column))
    rows["id"] = best.ids
    return best.column, best.names


class _Reading:
    """The tracks that a column makes, when each of its distinct `labels` has one of `ids`."""

    def __init__(self, rows: Rows, column: int, labels: list[str], which: NDArray, ids: NDArray):
        self.column = column
        self.ids = ids[which]
        rarest_first = np.argsort(np.bincount(which, minlength=len(labels)))
        self.names = {int(ids[at]): from_text(labels[at].strip()) for at in rarest_first}
        self._rows = rows | {"id": self.ids}

    @cached_property
    def following(self) -> NDArray[np.int32]:
        """(R,) the same individual's next row, or -1."""
        order = track_order(self._rows).astype(np.int32)
        following = np.full(len(order), -1, np.int32)
        following[order[:-1]] = np.where(same_track(self._rows, order), order[1:], -1)
        following[self.ids == NOBODY] = -1
        return following

    @cached_property
    def speeds(self) -> NDArray[np.float32]:
        """(R,) the speed of the step to that row: infinite for two places at once, NaN for none."""
        position, time = self._rows["position"], self._rows["time"]
        point = np.count_nonzero(is_seen(self._rows), axis=0).argmax()

        def block(at: NDArray[np.intp]) -> NDArray[np.float32]:
            following = np.where(self.following[at] < 0, at, self.following[at])
            return speeds_between(position[:, point], time, at, following)

        return in_blocks(block, len(time))

    @property
    def clashes(self) -> int:
        """How often an individual is in two places at once."""
        return int(np.isinf(self.speeds).sum())


def _read_column(table: Table, rows: Rows, column: int) -> _Reading:
    """A column's reading. Names that differ only in case are one, unless they are seen together."""
    labels, which = table.distinct(column)
    which = which[rows["row"]]

    def read(spelling: Callable[[str], str]) -> _Reading:
        return _Reading(rows, column, labels, which, _label_ids(list(map(spelling, labels))))

    # Trackers give -1 to detections that are in no track, and those jump about.
    for at, label in enumerate(labels):
        if not re.fullmatch(r"-1([.,]0+)?", _tidy(label)):
            continue
        speeds = read(_folded).speeds
        if median(speeds[which == at]) > JUMP * median(speeds[which != at]) > 0:
            labels[at] = ""
    reading = read(_folded)
    if len({*map(_tidy, labels)}) > len({*map(_folded, labels)}):
        return min(reading, read(_tidy), key=lambda each: each.clashes)
    return reading


def _numbers_rows(table: Table, column: int) -> bool:
    """Whether nearly every row has a value of its own in a column."""
    hashes = np.fromiter(map(hash, table.cells[column]), np.int64, len(table.lines))
    hashes.sort()
    return bool(np.count_nonzero(hashes[1:] == hashes[:-1]) < _FEW * len(hashes))


def _better_reading(table: Table, time: NDArray, first: _Reading, second: _Reading) -> _Reading:
    """The better of two readings. They are judged only by the steps in which they differ.

    So one swap counts, however long the tracks are. The first wins if nothing is against it.
    """
    if max(first.clashes, second.clashes) > _FEW * len(time):
        return first if first.clashes <= second.clashes else second
    first_steps, second_steps = np.isfinite(first.speeds), np.isfinite(second.speeds)
    if not second_steps.any():
        return first
    if not first_steps.any():
        return second
    own = first_steps & (first.following != second.following)
    rivals = np.flatnonzero(own & second_steps)
    rivals = rivals[time[first.following[rivals]] == time[second.following[rivals]]]
    if not len(rivals):
        # The first may join some of the second's tracks, which is wrong if that takes jumps.
        fast = np.quantile(second.speeds[second_steps], 0.99)
        return second if own.any() and first.speeds[own].mean() > 3 * fast else first
    if first.speeds[rivals].sum() > 2 * second.speeds[rivals].sum():
        return second
    if second.speeds[rivals].sum() >= 2 * first.speeds[rivals].sum():
        return first
    one, other = table.names[first.column], table.names[second.column]
    raise InputError(
        f'{table.where}: "{one}" and "{other}" give different tracks, which are about as smooth. '
        f"Choose, as in --columns id={one if one != other else first.column + 1}"
    )


def point_ids(names: list[str]) -> NDArray[np.signedinteger]:
    """An id for each of a wide table's individuals, from their names."""
    ids = _label_ids(names)
    usable = ids.min() > NOBODY and len(set(ids)) == len(names)  # A bird may be called Nan.
    return ids if usable else factorise(names)[1]


# Labels


def read_names(
    table: Table, column: int, rows: NDArray, role: str, known: Sequence[str] | None
) -> tuple[NDArray[np.int16], Sequence[str]]:
    """The tribe or state in each of `rows` as an index, and the names: any `known` ones."""
    cells, which = table.distinct(column)
    which = which[rows]
    counts = np.bincount(which, minlength=len(cells))
    found = list(map(from_text, cells))
    if known is None:  # Spellings that differ only in case are one name: the commonest.
        spellings = {
            _folded(found[at]): _tidy(found[at]) for at in np.argsort(counts) if counts[at]
        }
        known = sorted(spellings.values())
    if len(known) > MAX_NAMES:
        raise InputError(
            f"{table.path}: {table.names[column]} has over {MAX_NAMES} values, too many for a "
            f"{role}. Leave it out with --columns {role}="
        )
    index = {_folded(name): at for at, name in enumerate(known)}
    index |= {name: at for at, name in enumerate(known)}
    listed = [index.get(name, index.get(_folded(name), -1)) for name in found]
    indices = np.array(listed, np.int16)[which]
    if indices.min() < 0:
        why = "which the orndroids column does not list. Fix it, or delete that column."
        raise table.fault(column, rows[indices.argmin()], why)
    return indices, [name or "unnamed" for name in known]


def _label_ids(labels: Sequence[str]) -> NDArray[np.signedinteger]:
    """An id for each label: its own number if all are numbers, or else its rank. Or NOBODY."""
    names, rank = factorise(labels)
    # A row is commented out if it starts with # and an id that other rows have.
    plain = {name for name in names if not name.startswith("#")}
    commented = {name for name in names if name not in plain and name.lstrip("# ") in plain}
    known = [name.lower() not in MISSING and name not in commented for name in names]
    try:
        numbers = np.array([float(name.replace(",", ".")) for name in compress(names, known)])
    except ValueError:
        numbers = np.array([np.nan])
    ids = np.where(known, np.cumsum(known) - 1, NOBODY)
    are_whole = ((numbers >= 0) & (numbers < 1e15) & (numbers % 1 == 0)).all()
    # `float` would read 1.000 as 1, and 1_2 as 12.
    if are_whole and not any(re.fullmatch(r"[1-9]\d{0,2}[.,]000|.*_.*", name) for name in names):
        ids[known] = numbers
    smallest_signed_type = np.min_scalar_type(-1 - ids.max(initial=0))  # to save memory
    return ids[rank].astype(smallest_signed_type)


def _tidy(label: str) -> str:
    """A label without what cannot be seen: padding, and how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", label).strip("\0").split())


def _folded(label: str) -> str:
    """A tidy label without its case, the width of its letters, or a full stop after it."""
    return _tidy(unicodedata.normalize("NFKC", label)).casefold().rstrip(".")


# Trials


def find_trials(table: Table, choices: dict[str, str]) -> tuple[list[int], str | None]:
    """The columns that tell trials apart, and the trial of `--columns trial=[COLUMN:]VALUE`."""
    choice = choices.get("trial")
    columns = [] if choice == "" else trial_columns(table.names)
    for role in ("id", "tribe", "state"):
        if choices.get(role) and not choice:  # The user has given that column another meaning.
            taken = named_columns(table.where, table.names, choices[role])
            columns = [at for at in columns if at not in taken]
    column, colon, value = (choice or "").partition(":")
    if colon and (not columns or _folded(column) in map(_folded, table.names)):
        return named_columns(table.where, table.names, column)[:1], value
    if choice and not columns:
        raise InputError(
            f"{table.where}: no column is named like a trial. Name it too, as in "
            f"--columns trial=COLUMN:{choice}"
        )
    return columns, choice


def choose_trial(table: Table, rows: Rows, columns: list[int], choice: str | None) -> list[str]:
    """Keep the rows of the chosen trial. Trials that overlap in time need a choice.

    With `all`, each row is given its `trial`, and the result is their names.
    """
    labels = {at: table.distinct(at) for at in columns}
    varied = [at for at in columns if len({*map(_folded, labels[at][0])}) > 1]
    # A column of file names serves only where no column of trials does.
    columns = [at for at in varied if names_a_trial(table.names[at])] or varied or columns[:1]
    names, trial = _joined_labels(rows, [labels.pop(at) for at in columns])
    heading = "/".join(table.names[at] for at in columns)
    if choice == "all":
        rows["trial"] = trial
        return names
    if choice:
        wanted = [_folded(name) == _folded(choice) for name in names]
        if not any(wanted):
            raise InputError(
                f'{table.path}: no row has "{choice}" as its {heading}. '
                f"{suggest(choice, names[:40])}"
            )
        keep(rows, np.array(wanted)[trial])
    elif _trials_overlap(names, trial, rows["time"]):
        named = [name for name in names if name.lower() not in MISSING]
        raise InputError(
            f"{table.path}: {heading} shows {len(named)} trials whose times overlap "
            f"({', '.join(named[:8])}). Choose one, as in --columns trial={named[0]}, or give "
            "trial=all to read them as one group. If they are no trials, give trial="
        )
    return []


def separate_trials(rows: Rows, names: Names, trials: list[str]) -> Names:
    """Give an individual another id in each `trial`, and its name after the trial's."""
    ids, rank = np.unique(rows["id"], return_inverse=True)
    combined = rows.pop("trial") * np.int64(len(ids)) + rank
    pairs, rows["id"] = np.unique(combined, return_inverse=True)
    renamed = {}
    for new_id, pair in enumerate(pairs):
        trial, old = divmod(pair, len(ids))
        renamed[new_id] = f"{trials[trial]}/{names.get(ids[old], '')}".rstrip("/")
    return renamed


def _joined_labels(
    rows: Rows, columns: list[tuple[list[str], NDArray]]
) -> tuple[list[str], NDArray]:
    """The distinct names such as `May/2` that some columns' labels make, and each row's index."""
    names, index = [""], np.zeros(len(rows["row"]), np.int32)
    for labels, which in columns:
        pairs = index.astype(np.int64) * len(labels) + which[rows["row"]]
        used = np.unique(pairs)
        joined = []
        for pair in used:
            name, label = divmod(pair, len(labels))
            joined.append(f"{names[name]}/{_tidy(labels[label])}")
        names, rank = factorise(joined)
        index = rank[np.searchsorted(used, pairs)]
    return [name.removeprefix("/") for name in names], index


def _trials_overlap(names: list[str], trial: NDArray, time: NDArray) -> bool:
    """Whether a trial starts before another has ended, or at the same instant as another."""
    named = [at for at, name in enumerate(names) if name.lower() not in MISSING]
    if len(named) < 2:
        return False
    starts, ends = np.full(len(names), np.inf), np.full(len(names), -np.inf)
    np.minimum.at(starts, trial, time)
    np.maximum.at(ends, trial, time)
    order = sorted(named, key=starts.__getitem__)
    starts, ends = starts[order], ends[order]
    return bool((starts[1:] < ends[:-1]).any() or (starts[1:] == starts[:-1]).any())


# Sorted rows that share an individual and an instant


def drop_copies(table: Table, rows: Rows) -> None:
    """Leave out the sorted rows that repeat the one before, and contradict none of its points."""
    position, again = rows["position"], _repeats(rows)

    def agrees(at: NDArray[np.intp]) -> NDArray[np.bool_]:
        return ~(np.abs(position[again[at]] - position[again[at] - 1]) > 0).any(axis=(1, 2))

    copies = again[in_blocks(agrees, len(again))]
    if position.shape[1] > 1:  # A copy may have points that the row before lacks.
        for row in copies[::-1]:
            np.fmax(position[row - 1], position[row], out=position[row - 1])
    _drop(table, rows, copies, "repeated rows")


def settle_clashes(table: Table, rows: Rows, empty_ids: list[int]) -> None:
    """Where an individual is in two places at once, keep the one that lies on its track.

    That is for a few mistakes. More mean that something else tells the rows apart, and are refused.
    """
    again = _repeats(rows)
    if not len(again):
        return
    ids, clashes = np.unique(rows["id"][again], return_counts=True)
    lengths = np.searchsorted(rows["id"], ids, "right") - np.searchsorted(rows["id"], ids)
    doubled = ids[(clashes > 3) & (clashes > 2 * _FEW * lengths)]
    if len(doubled) or len(again) > _FEW * len(rows["id"]):
        at = again[np.argmax(np.isin(rows["id"][again], doubled))]
        raise _clash_error(table, rows["row"][at - 1 : at + 1], empty_ids)
    position, dropped = rows["position"], []
    joined = np.append(same_track(rows), False)  # whether each row's track goes on in the next
    for run in np.split(again, 1 + np.flatnonzero(np.diff(again) > 1)):
        rivals = np.append(run[0] - 1, run)
        if joined[rivals[0] - 1]:
            beside = rivals[0] - 1
        elif joined[rivals[-1]]:
            beside = rivals[-1] + 1
        else:
            beside = rivals[-1]
        distances = np.nansum(np.square(position[rivals] - position[beside]), axis=(1, 2))
        dropped.append(np.delete(rivals, distances.argmin()))
        position[rivals] = position[rivals[distances.argmin()]]  # The next run is compared with it.
    _drop(table, rows, np.concatenate(dropped), "rows that repeat a time with another position")


def split_divisions(table: Table, rows: Rows, names: Names) -> None:
    """End each track of sorted rows where it divides, and give each daughter an id and a name."""
    old, position, again = rows["id"], rows["position"][:, 0], _repeats(rows)
    dividing, first = np.unique(old[again], return_index=True)
    if not len(dividing):
        return
    # Sisters start side by side. Cells that only share an id, from two films, lie anywhere.
    apart = np.linalg.norm(position[again[first]] - position[again[first] - 1], axis=1)
    if median(apart) > np.linalg.norm(np.ptp(position, axis=0)) / 5:
        return
    rows["id"] = old.astype(np.int64)
    highest = int(old.max())
    for track in dividing:
        own = slice(np.searchsorted(old, track), np.searchsorted(old, track, "right"))
        branch = _branches(position[own], rows["time"][own])
        rows["id"][own] = np.where(branch > 0, highest + branch, track)
        for number in range(1, branch.max() + 1):
            names[highest + number] = f"{names.get(track, track)}.{number}"
        highest += int(branch.max())
    message = "%s: tracks that divide are split there, with a new id for each daughter: %d."
    log.info(message, table.path, len(dividing))
    keep(rows, track_order(rows))


def _branches(position: NDArray, time: NDArray) -> NDArray[np.int64]:
    """(N,) the branch of each sample of one lineage, from 0 for the founder.

    The table has no links. Each frame's cells are matched to the last one's by least squared
    distance, and one that is left over comes from the nearest.
    """
    from scipy.optimize import linear_sum_assignment

    branch, numbers = np.zeros(len(time), np.int64), count()
    frames = np.split(np.arange(len(time)), 1 + np.flatnonzero(np.diff(time) > SAME_INSTANT))
    branch[frames[0]] = [next(numbers) for _ in frames[0]]
    ends = dict.fromkeys(frames[0], 0)  # The last sample of each branch, and its frame.
    for number, cells in enumerate(frames[1:], 1):
        earlier = np.array(list(ends))
        cost = np.square(position[cells, None] - position[earlier]).sum(axis=2)
        source = earlier[cost.argmin(axis=1)]
        # A branch that has missed a frame goes on only with a cell to which it is the nearest.
        present = np.array([ends[end] == number - 1 or end in source for end in earlier])
        matched, match = linear_sum_assignment(cost[:, present])
        source[matched] = earlier[present][match]
        children = Counter(source)
        for cell, end in zip(cells, source, strict=True):
            branch[cell] = branch[end] if children[end] == 1 else next(numbers)
        ends = {
            end: frame
            for end, frame in ends.items()
            if end not in children and number - frame <= _LONGEST_GAP
        }
        ends |= dict.fromkeys(cells, number)
    return branch


def _repeats(rows: Rows) -> NDArray[np.intp]:
    """The sorted rows whose individual and instant are those of the row before."""
    return 1 + np.flatnonzero(same_track(rows) & (np.diff(rows["time"]) <= SAME_INSTANT))


def _drop(table: Table, rows: Rows, dropped: NDArray, what: str) -> None:
    if len(dropped):
        place = table.place(rows["row"][dropped].min())
        log.warning("%s: %s are left out: %d, from %s.", table.path, what, len(dropped), place)
        kept = np.ones(len(rows["id"]), bool)
        kept[dropped] = False
        keep(rows, kept)


def _clash_error(table: Table, pair: NDArray, empty_ids: list[int]) -> InputError:
    first, where = table.place(pair.min()), f"{table.path}, {table.place(pair.max())}"
    if empty_ids:
        return InputError(
            f"{where}: {table.names[empty_ids[0]]} is empty, so this row and {first}, of "
            "the same instant, cannot be told apart. Run the tracker's step that gives identities, "
            "and export again. If another column has them, give --columns id=NAME."
        )
    return InputError(
        f"{where}: one individual is in two places at once, here and on {first}. If a "
        "column tells individuals apart, give --columns id=NAME. If one tells trials apart, give "
        "trial=COLUMN:VALUE. If one tells instants apart, give time=NAME, or frame=NAME with "
        "--rate."
    )
