"""A markdown page that stays under the size at which GitHub drops a whole job summary."""

from collections.abc import Callable, Sequence
from typing import Final, TypeVar

Item = TypeVar("Item")

# The rest of the 1 MiB is for headings and notes, whose number and length are bounded.
_ROOM_FOR_ENTRIES: Final = 850_000


class Page:
    def __init__(self) -> None:
        self._blocks: list[str] = []
        self.size = 0

    def add(self, *blocks: str) -> None:
        for block in filter(None, blocks):
            self._blocks.append(block)
            self.size += len(block.encode()) + 2

    def add_entries(
        self,
        items: Sequence[Item],
        entry: Callable[[Item], str],
        *,
        limit: int = 50,
        max_bytes: int = 25_000,
        head: str = "",
        separator: str = "\n",
    ) -> None:
        """A list or table of as many items as fit in `max_bytes` bytes, and a count of the rest."""
        room = min(max_bytes, _ROOM_FOR_ENTRIES - self.size)
        entries = []
        for item in items[:limit]:
            text = entry(item)
            room -= len(text.encode()) + len(separator)
            if room < 0:
                break
            entries.append(text)
        if entries:
            self.add(head + separator.join(entries))
        self.left_out(len(items) - len(entries))

    def left_out(self, count: int) -> None:
        if count > 0:
            self.add(f"_{count:,} more left out of this summary; the JSON report has them all._")

    def open_details(self, title: str) -> None:
        """Opens a folded section. The title is HTML, so it holds no text from a trace."""
        self.add(f"<details>\n<summary>{title}</summary>")

    def close_details(self) -> None:
        self.add("</details>")

    def __str__(self) -> str:
        return "\n\n".join(self._blocks) + "\n"
