"""An annotation scheme: the labels that people choose from, and how they change."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, TypeAlias

from alsweep.core.corpus import Corpus
from alsweep.core.items import Labels
from alsweep.core.spans import (
    OUTSIDE,
    UNKNOWN_TAG,
    Span,
    character_spans,
    tags_of,
    word_places,
    word_spans,
)
from alsweep.core.tasks import TASKS, Task, TaskName
from alsweep.utils.errors import InputError, suggest

# An answer as a person gives it, sorted: a document's labels, or spans of characters. See
# `parts` for a sentence in which only some words have been judged.
Marks: TypeAlias = tuple[Any, ...]


@dataclass(frozen=True)
class Category:
    """One label. Stored answers name it by its key, so renaming it rewrites none of them."""

    key: str
    name: str
    plain_name: str = ""  # in words, where the name is a code
    description: str = ""  # the guideline for annotators
    former_names: tuple[str, ...] = ()
    merged_into: str | None = None  # the key of the category that has taken its place


@dataclass(frozen=True)
class Scheme:
    task_name: TaskName
    categories: tuple[Category, ...] = ()
    is_bio: bool = False  # whether learners get B- and I- tags
    outside: str | None = None  # the tag of words in no span; None if every word needs a label
    earlier: tuple[tuple[Category, ...], ...] = ()  # as they were before each `relabelled`

    @classmethod
    def of(cls, corpus: Corpus) -> "Scheme":
        name: Any = str(corpus.task)
        empty = cls(name, is_bio=corpus.has_spans, outside=corpus.outside)
        return empty.with_labels(corpus.kinds).described(plain_name=corpus.label_names)

    @property
    def task(self) -> Task:
        return TASKS[self.task_name]

    @cached_property
    def current(self) -> dict[str, Category]:
        """By name."""
        return {each.name: each for each in self.categories if not each.merged_into}

    @property
    def names(self) -> list[str]:
        return list(self.current)

    @property
    def plain_names(self) -> dict[str, str]:
        return {name: each.plain_name for name, each in self.current.items() if each.plain_name}

    @cached_property
    def name_of_key(self) -> dict[str, str]:
        by_key = {each.key: each for each in self.categories}

        def name(category: Category) -> str:
            return name(by_key[category.merged_into]) if category.merged_into else category.name

        return {key: name(category) for key, category in by_key.items()}

    @cached_property
    def name_of_former(self) -> dict[str, str]:
        """Today's name for each that a label has or had, as in a file that was written earlier."""
        return {
            former: self.name_of_key[each.key]
            for each in self.categories
            for former in (*each.former_names, each.name)
        } | {name: name for name in self.current}

    def keyed(self, marks: Marks) -> Marks:
        return renamed(marks, {name: each.key for name, each in self.current.items()})

    def named(self, marks: Marks) -> Marks:
        return renamed(marks, self.name_of_key)

    def written(self, marks: Marks) -> Any:
        """As files and the API hold it: a name, a list of names, or [start, end, name] lists.

        Words that nobody has judged have a span without a name.
        """
        if self.task.labels_words:
            return [[start, end, name or None] for start, end, name in marks]
        return self.task.written(marks)

    # What learners see.

    @property
    def tags(self) -> list[str]:
        """The labels as a `Corpus` has them: with B- and I- for spans, and with the outside tag."""
        prefixes = ("B-", "I-") if self.is_bio else ("",)
        tags = [prefix + name for name in self.current for prefix in prefixes]
        return [*tags, self.outside] if self.outside else tags

    def labels_from(self, marks: Marks, text: str, words: Sequence[str] | None) -> Labels:
        """A word that a span touches gets its tag."""
        if words is None:
            return marks
        places = [Span(start, end, "") for start, end in word_places(text, words)]
        spans = word_spans(places, marks)
        return tags_of(spans, len(words), bio=self.is_bio, outside=self.outside or OUTSIDE)

    def marks_from(self, labels: Labels, text: str, words: Sequence[str] | None) -> Marks:
        if words is None:
            return tuple(sorted(labels))
        return tuple(character_spans(text, words, labels, self.tags))

    # Changes. Each gives a new scheme.

    def with_labels(self, names: Iterable[str]) -> "Scheme":
        """With these labels added. Names that it has already are ignored."""
        scheme = self
        for name in dict.fromkeys(names):
            if name not in scheme.current:
                new = Category(scheme._free_key(name), self._checked(name))
                scheme = replace(scheme, categories=(*scheme.categories, new))
        return scheme

    def described(self, **fields: Mapping[str, str]) -> "Scheme":
        """For `plain_name` or `description`, the new text by label."""
        categories = list(self.categories)
        for field, texts in fields.items():
            for name, text in texts.items():
                place = self.categories.index(self._category(name))
                change: Any = {field: text}
                categories[place] = replace(categories[place], **change)
        return replace(self, categories=tuple(categories))

    def relabelled(self, new_names: Mapping[str, str]) -> "Scheme":
        """Labels that end with one name are merged. An empty name removes its label."""
        for old, new in new_names.items():
            self._category(old)
            self._checked(new or old)
        sharing: dict[str, list[Category]] = {}
        for name, category in self.current.items():
            sharing.setdefault(new_names.get(name, name), []).append(category)
        removed = sharing.pop("", [])
        if len(sharing) + bool(self.outside) < 2:
            raise InputError("That would leave too few labels to choose from. Add one first.")
        kept = {each.key: each for each in self.categories}
        for name, (first, *others) in sharing.items():
            # The merged label gets a new key, so that `undone` can split earlier answers.
            if others:
                key = replace(self, categories=tuple(kept.values()))._free_key(name)
                kept |= {old.key: replace(old, merged_into=key) for old in (first, *others)}
                guidelines = filter(None, (old.description for old in (first, *others)))
                kept[key] = Category(key, name, description=" ".join(guidelines))
            elif name != first.name:
                former = (*first.former_names, first.name)
                kept[first.key] = replace(first, name=name, former_names=former, plain_name="")
        gone = {category.name for category in removed}
        categories = (c for c in kept.values() if self.name_of_key.get(c.key) not in gone)
        return replace(self, categories=tuple(categories), earlier=(*self.earlier, self.categories))

    def undone(self, used_keys: Collection[str]) -> "Scheme":
        """As before the last `relabelled`. A merged label stays if answers have named it since."""
        if not self.earlier:
            raise InputError("No label has been renamed or merged, so there is nothing to undo.")
        now, before = {c.key: c for c in self.categories}, {c.key: c for c in self.earlier[-1]}
        restored = {
            key: replace(
                old, description=new.description, former_names=(*new.former_names, new.name)
            )
            if (new := now.get(key))
            else old
            for key, old in before.items()
        }
        key_of = {old.name: key for key, old in before.items() if not old.merged_into}
        for key in now.keys() - before.keys():
            if key in used_keys or key not in self.merged_keys:
                restored[key] = replace(now[key], merged_into=key_of.get(now[key].name))
        return replace(self, categories=tuple(restored.values()), earlier=self.earlier[:-1])

    @property
    def merged_keys(self) -> set[str]:
        """The keys of the categories that the last `relabelled` made by merging."""
        before = {each.key for each in self.earlier[-1]} if self.earlier else set()
        return {each.merged_into for each in self.categories if each.merged_into} - before

    def _category(self, name: str) -> Category:
        if name not in self.current:
            raise InputError(f"'{name}' is not a label. {suggest(name, self.current)}")
        return self.current[name]

    def _checked(self, name: str) -> str:
        if not name.isprintable() or name != name.strip() or not 0 < len(name) <= 200:
            raise InputError(f"{name!r} cannot name a label. Use one line of up to 200 characters.")
        if name == self.outside:
            raise InputError(f"'{name}' marks the words outside any span. Choose another name.")
        return name

    def _free_key(self, name: str) -> str:
        taken = {each.key for version in (self.categories, *self.earlier) for each in version}
        keys = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(key for key in keys if key not in taken)


def renamed(marks: Marks, names: Mapping[str, str]) -> Marks:
    """Names that `names` lacks stay as they are."""
    if marks and not isinstance(marks[0], str):
        return tuple(sorted(Span(start, end, names.get(of, of)) for start, end, of in marks))
    return tuple(sorted({names.get(name, name) for name in marks}))


def names_in(marks: Marks | None) -> list[str]:
    names = (mark if isinstance(mark, str) else mark[2] for mark in marks or ())
    return [name for name in names if name != UNKNOWN_TAG]
