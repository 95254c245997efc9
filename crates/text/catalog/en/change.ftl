### Merges, diffs, undo and redo.

