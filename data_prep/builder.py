"""What every builder shares: from a download to ArrayRecord files, in order and in constant memory."""

from __future__ import annotations

import abc
import collections
import contextlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

import tensorflow_datasets as tfds
from array_record.python.array_record_module import ArrayRecordWriter
from tensorflow_datasets.core.dataset_builder import FileReaderBuilder
from tensorflow_datasets.core.utils import gcs_utils
from tqdm import tqdm

from coopjax.errors import InputError

from .features import scene_features, to_example
from .left_out import LeftOut

logger = logging.getLogger(__name__)

gcs_utils._is_gcs_disabled = True  # Else TFDS asks Google's bucket about each builder that is made.

BUILDERS: dict[str, type[Builder]] = {}
SHOWN_CAUSES = 20


class Reader(Protocol):
    """An opened download."""

    @property
    def splits(self) -> Mapping[str, Sequence[str]]:
        """The names of each split's items, in order. Splits that share items list them in the same order."""

    def read(self, name: str) -> Any:
        """One item. Raising one of `left_out.MALFORMED` leaves it out."""


class Builder(FileReaderBuilder):
    """A subclass sets `name`, `VERSION`, `HOMEPAGE` and `EXPECTED`, and implements `open`.

    Items are `Scene`s, unless it also overrides `features`, `example` and `ITEMS`.
    TFDS's own writers are passed by, because they hold a whole split in memory when they keep its order.
    """

    HOMEPAGE: ClassVar[str]
    EXPECTED: ClassVar[str]
    """What the download holds and where to get it, to follow the word "expected"."""
    ITEMS: ClassVar[str] = "scenes"

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        BUILDERS[cls.name] = cls

    @abc.abstractmethod
    def open(self, path: Path, left_out: LeftOut) -> Reader:
        """Raises `self.refusal(...)` if `path` is not the download."""

    def features(self) -> Any:
        return scene_features()

    def example(self, item: Any) -> dict[str, Any]:
        return to_example(item)

    @property
    def origin(self) -> str:
        """The name, with the config's if there is one."""
        return "/".join(filter(None, (self.name, self.builder_config_name)))

    def refusal(self, path: Path, problem: str) -> InputError:
        return InputError(f"{path}: {problem}; expected {self.EXPECTED}")

    def is_prepared(self) -> bool:
        """As TFDS's own, which logs a warning for every no."""
        return (self.data_path / "dataset_info.json").exists()

    def _info(self) -> Any:
        info = tfds.core.DatasetInfo(
            builder=self,
            description=self.__doc__,
            features=self.features(),
            homepage=self.HOMEPAGE,
            disable_shuffling=True,
        )
        info.set_file_format("array_record")
        return info

    def _download_and_prepare(self, dl_manager: Any, download_config: Any) -> None:
        path = Path(download_config.manual_dir or self.data_dir_root / "downloads" / "manual")
        if not path.exists():
            raise self.refusal(path, "no such file or folder")
        left_out = LeftOut()
        written = self._write(self.open(path, left_out), left_out)
        if not written:
            causes = "".join(f"; left out {line.strip()}" for line in left_out.summary()[:1])
            raise self.refusal(path, f"no usable {self.ITEMS}{causes}")
        self.info.set_splits(tfds.core.SplitDict(written))
        (self.data_path / "left_out.tsv").write_bytes(left_out.table().encode(errors="replace"))
        counts = (f"{split.name} {split.num_examples:,}" for split in written)
        logger.info(f"{self.origin}: {', '.join(counts)}")
        losses = left_out.summary()[:SHOWN_CAUSES]
        logger.info("\n".join(["Left out (all in left_out.tsv):", *losses]) if losses else "Left out: nothing")

    def _write(self, reader: Reader, left_out: LeftOut) -> list[Any]:
        """Reads each item once, however many splits it is in. Returns a `SplitInfo` for each that has any."""
        splits_of, counts = collections.defaultdict(list), collections.Counter[str]()
        for split, names in reader.splits.items():
            for name in names:
                splits_of[name].append(split)
        templates = {split: self._get_filename_template(split) for split in reader.splits}
        paths = {split: Path(each.sharded_filepath(shard_index=0, num_shards=1)) for split, each in templates.items()}
        with contextlib.ExitStack() as stack:
            writers = {split: stack.enter_context(_writer(path)) for split, path in paths.items()}
            for name, splits in tqdm(splits_of.items(), f"preparing {self.origin}", disable=None, leave=False):
                if (item := left_out.attempt(self.ITEMS, name, reader.read, name)) is not None:
                    record = self.info.features.serialize_example(self.example(item))
                    for split in splits:
                        writers[split].write(record)
                    counts.update(splits)
        for split in paths.keys() - counts.keys():
            paths.pop(split).unlink()
        return [
            tfds.core.SplitInfo(split, [counts[split]], path.stat().st_size, filename_template=templates[split])
            for split, path in paths.items()
        ]


def _writer(path: Path) -> contextlib.closing[Any]:
    """One record a group gives random access. Photos are compressed already."""
    return contextlib.closing(ArrayRecordWriter(str(path), "group_size:1,uncompressed"))
