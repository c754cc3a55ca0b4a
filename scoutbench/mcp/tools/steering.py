"""Tools for notes, memory and the activity log."""

from typing import Any

from scoutbench.domain.records import Json
from scoutbench.mcp.desk import Limit, Toolbox, needs
from scoutbench.mcp.scopes import MEMORY, SKILL


class Steering(Toolbox):
    def scout_note_list(self, audience: str | None = None) -> Any:
        """The notes in force: all of them, or those that the scout `audience` reads."""
        return self.bench.notes.list(audience)

    @needs(SKILL)
    def scout_note_add(
        self,
        text: str,
        audience: str | None = None,
        expires: str | None = None,
        mute_entity: str | None = None,
        mute_segment: Json | None = None,
    ) -> Any:
        """Steer one scout, or all, without editing it. A model reads the words; a notebook skips
        findings about `mute_entity` or inside `mute_segment`. `expires`: a time or a duration."""
        return self.bench.notes.add(
            text,
            audience=audience,
            expires=expires,
            mute_entity=mute_entity,
            mute_segment=mute_segment,
        )

    @needs(SKILL)
    def scout_note_remove(self, id: str) -> Any:
        """Remove a note."""
        return self.bench.notes.remove(id)

    def scout_memory_search(self, words: str = "", limit: Limit = 50) -> Any:
        """What scouts remember: the entries whose key or content holds all these words."""
        return self.bench.memory.search(words, limit=limit)

    @needs(MEMORY)
    def scout_memory_remember(self, key: str, content: str, expires: str | None = None) -> Any:
        """Write the entry prefix:domain:entity. Under the prefix noise, addressed or allowlist it
        silences findings about that entity until they are three times worse."""
        bench = self.bench
        old, entry = bench.memory.recall(key), bench.memory.remember(key, content, expires=expires)
        before = None if old is None else {"content": old}
        bench.activity.add("memory", entry.key, before, {"content": entry.content})
        return entry

    @needs(MEMORY)
    def scout_memory_forget(self, key: str) -> Any:
        """Delete a memory entry."""
        entry = self.bench.memory.forget(key)
        self.bench.activity.add("memory", entry.key, {"content": entry.content}, None)
        return entry

    def activity_list(self, name: str | None = None, limit: Limit = 20) -> Any:
        """Who changed what, newest first: everything, or the changes to or by `name`."""
        return self.bench.activity.list(name=name, limit=limit)
