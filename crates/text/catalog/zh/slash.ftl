### The slash commands.

