### Ways to put texts together.

text-lines = { $lines }
